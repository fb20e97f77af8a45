#include "core/oauth/web.h"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "absl/strings/str_format.h"
#include "core/base/text.h"
#include "core/base/words.h"

namespace understudy::oauth {
namespace {

constexpr size_t kLongestAddress = 4096;
constexpr size_t kLongestScopes = 8192;

bool IsVisible(char byte) { return byte > ' ' && byte <= '~'; }

std::string DecodeComponent(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t byte = 0;
    const char* const digits = text.data() + at + 1;
    if (text[at] == '%' && at + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      at += 2;
    } else {
      decoded += text[at] == '+' ? ' ' : text[at];
    }
  }
  return decoded;
}

}  // namespace

std::optional<Address> Address::Parse(std::string_view text) {
  static const RE2 kUrl(R"((?i)(https?)://(\[[0-9a-f:]+\]|[a-z0-9._-]+)(:\d*)?(/[^?]*)?(?:\?.*)?)");
  static const RE2 kLoopback(R"(localhost|\[::1\]|127\.[\d.]*)");
  std::string scheme;
  std::string host;
  std::string port;
  std::string path;
  if (text.size() > kLongestAddress || !std::ranges::all_of(text, IsVisible) ||
      text.find_first_of("#\\\"<>`") != std::string_view::npos ||
      !RE2::FullMatch(std::string(text), kUrl, &scheme, &host, &port, &path))
    return std::nullopt;
  while (path.ends_with('/')) path.pop_back();
  const bool is_secure = Lower(scheme) == "https";
  return Address{
      .text = std::string(text),
      .origin = Lower(Cat(scheme, "://", host, port == (is_secure ? ":443" : ":80") ? "" : port)),
      .path = std::move(path),
      .is_secure = is_secure,
      .is_loopback = RE2::FullMatch(Lower(host), kLoopback)};
}

bool MayLeadTo(const Address& server, const Address& target) {
  return target.is_loopback ? server.is_loopback : target.is_secure;
}

std::string EncodeComponent(std::string_view text) {
  std::string encoded;
  for (const char byte : text) {
    const bool is_unreserved = IsLetterOrDigit(byte) || IsAmong({&byte, 1}, {"-", ".", "_", "~"});
    encoded += is_unreserved ? std::string(1, byte)
                             : absl::StrFormat("%%%02X", static_cast<uint8_t>(byte));
  }
  return encoded;
}

std::string EncodeForm(const Form& form) {
  std::string text;
  for (const auto& [name, value] : form) {
    if (!value.empty()) text += Cat(text.empty() ? "" : "&", name, "=", EncodeComponent(value));
  }
  return text;
}

std::optional<std::map<std::string, std::string>> DecodeForm(std::string_view text) {
  std::map<std::string, std::string> fields;
  for (const std::string_view field : Split(text, '&')) {
    const size_t equals = std::min(field.find('='), field.size());
    const std::string value = DecodeComponent(field.substr(std::min(equals + 1, field.size())));
    if (!field.empty() && !fields.emplace(DecodeComponent(field.substr(0, equals)), value).second)
      return std::nullopt;
  }
  return fields;
}

std::optional<Challenge> Challenge::Parse(std::string_view header) {
  // A word alone names a scheme. With a quoted string or a token, it is a parameter of the last
  // one.
  static const RE2 kItem(
      R"re((?s)[ \t,]*([^ \t,=]*)\s*(?:(=)\s*(?:"((?:\\.|[^"])*)"?|([^ ,]*)))?)re", RE2::Latin1);
  static const RE2 kEscape(R"((?s)\\(.))", RE2::Latin1);
  std::optional<Challenge> found;
  bool is_bearer = false;
  re2::StringPiece rest(header.data(), header.size());
  for (std::string word, equals, quoted, token;
       !rest.empty() && RE2::Consume(&rest, kItem, &word, &equals, &quoted, &token);) {
    word = Lower(word);
    if (equals.empty()) {
      is_bearer = word == "bearer" && !found;
      if (is_bearer) found.emplace();
    } else if (is_bearer) {
      RE2::GlobalReplace(&quoted, kEscape, R"(\1)");
      const std::string value = quoted + token;
      if (word == "resource_metadata") found->resource_metadata = value;
      if (word == "scope") found->scope = JoinScopes(value, {});
      if (word == "error") found->error = value;
    }
  }
  return found;
}

std::string JoinScopes(std::string_view some, std::string_view others) {
  std::string joined;
  std::set<std::string_view> seen;
  for (const std::string_view list : {some, others}) {
    for (const std::string_view scope : Split(list, ' ')) {
      const bool is_scope = !scope.empty() && std::ranges::all_of(scope, IsVisible) &&
                            scope.find_first_of("\"\\") == std::string_view::npos;
      if (is_scope && joined.size() + scope.size() < kLongestScopes && seen.insert(scope).second)
        joined += Cat(joined.empty() ? "" : " ", scope);
    }
  }
  return joined;
}

}  // namespace understudy::oauth
