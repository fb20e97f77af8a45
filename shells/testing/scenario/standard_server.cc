#include "shells/testing/scenario/standard_server.h"

#include <string_view>

#include "core/base/text.h"
#include "core/wire/frame.h"
#include "shells/testing/scenario/macros.h"

namespace understudy::scenario {
namespace {

constexpr std::string_view kCapabilities =
    R"( capabilities={"tools":{},"prompts":{},"resources":{}})";

std::string StandardMembers(JsonView request) {
  switch (MethodNamed(request["method"])) {
    case Method::kInitialize:
      return Cat(" protocolVersion=", request["params"]["protocolVersion"].text(), kCapabilities);
    case Method::kDiscover:
      return Cat(R"( supportedVersions=["2026-07-28"])", kCapabilities);
    case Method::kToolsList:
      return " tools=[$tools]";
    case Method::kPromptsList:
      return " prompts=[]";
    case Method::kToolsCall:
      return " content=[]";
    default:
      return "";
  }
}

}  // namespace

std::string StandardAnswer(JsonView request) {
  const std::string_view id = request["id"].text();
  if (MethodNamed(request["method"]) == Method::kListen) {
    return ExpandMacros(
        Cat("notify subscriptions/acknowledged notifications={} _meta={$tag:", id, "}"));
  }
  const bool is_modern = static_cast<bool>(request["params"]["_meta"][kVersionKey]);
  return ExpandMacros(
      Cat("result ", id, StandardMembers(request), is_modern ? " resultType=complete" : ""));
}

bool IsOpeningMethod(JsonView method) {
  const Method named = MethodNamed(method);
  return named == Method::kInitialize || named == Method::kDiscover || IsListing(named);
}

}  // namespace understudy::scenario
