// Starts a server as a client would, in whichever era it speaks, and lists its tools. It calls
// none.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/mcp/catalog.h"
#include "core/mcp/dialect.h"
#include "core/settings.h"
#include "shells/check/conversation.h"
#include "shells/process/program.h"
#include "shells/process/reaper.h"
#include "shells/remote/endpoint.h"
#include "shells/secrets/secrets.h"

namespace understudy {

struct Findings {
  // Why the server is unusable, if it is.
  std::optional<std::string> failure;
  std::string remedy;  // For that, if the failure itself shows one.
  bool needs_sign_in = false;
  bool started = false;

  Duration start_time{};  // Until its first answer.
  std::string revision;
  std::string server;   // The name and version that it gives itself.
  SharedCatalog tools;  // Null if it offers none.
  bool died_of_discovery = false;
  // Whether it has each of our methods that its tools' contracts need.
  std::map<Method, bool> methods;
  std::optional<std::string> checkpoint_fault;
  std::optional<std::string> listing_fault;  // The first for which strict clients refuse the list.

  std::vector<std::string> noise;
  std::string output;  // The end of its stderr.
  LastWords last_words;
};

// The server runs for as long as the interview lives.
class Interview {
 public:
  // Blocks for up to the startup timeout. As a trial it is confined, and else free to write. An
  // `endpoint` takes the program's place.
  Interview(const Program& program, ChildRole role, const Settings& settings, const Reaper& reaper,
            const Endpoint* endpoint = nullptr);

  const Findings& findings() const { return findings_; }

 private:
  void Start();
  bool Discover();
  bool Accept(const Frame& discovery);
  bool Initialize();
  void ListTools();
  void TryMethods();
  std::optional<Frame> TryMethod(Method method, const JsonObject& params);
  std::optional<Frame> Ask(std::string_view method, std::string_view params,
                           Conversation::Clock::time_point deadline);
  std::optional<Frame> Ask(Method method, std::string_view params,
                           Conversation::Clock::time_point deadline) {
    return Ask(NameOf(method), params, deadline);
  }
  void FailForSilence(Method asked);

  const Program program_;
  const ChildRole role_;
  const Settings settings_;
  const Secrets secrets_;
  const Reaper& reaper_;
  const Endpoint* endpoint_;
  std::unique_ptr<Conversation> conversation_;
  Conversation::Clock::time_point started_at_;
  Conversation::Clock::time_point deadline_;
  int last_id_ = 0;
  std::optional<Frame> late_discovery_;
  Dialect dialect_;
  Findings findings_;
};

}  // namespace understudy
