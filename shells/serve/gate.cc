#include "shells/serve/gate.h"

#include <absl/strings/escaping.h>
#include <arpa/inet.h>
#include <openssl/crypto.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/words.h"
#include "shells/platform/files.h"
#include "shells/store/state_folder.h"

namespace understudy {
namespace {

constexpr size_t kShortestSecret = 16;
constexpr size_t kLargestSecretFile = 4096;

std::string WithoutPort(std::string_view authority) {
  const size_t colon = authority.rfind(':');
  return Lower(authority.ends_with(']') ? authority : authority.substr(0, colon));
}

bool IsAddress(const std::string& host) {
  in6_addr address{};
  return host.starts_with('[')
             ? host.ends_with(']') &&
                   inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &address) == 1
             : inet_pton(AF_INET, host.c_str(), &address) == 1;
}

bool IsLoopbackOrigin(const std::string& origin) {
  const size_t scheme = origin.find("://");
  return scheme != std::string::npos &&
         IsAmong(WithoutPort(std::string_view(origin).substr(scheme + 3)),
                 {"localhost", "127.0.0.1", "[::1]"});
}

bool IsNamed(const std::vector<std::string>& allowed, const std::string& given) {
  return std::ranges::any_of(allowed,
                             [&](const std::string& each) { return Lower(each) == Lower(given); });
}

bool LetsIn(const Gate& gate, const std::string& origin) {
  return IsLoopbackOrigin(origin) || IsNamed(gate.origins, origin);
}

}  // namespace

bool IsPreflight(const ServedRequest& head) {
  return head.method == "OPTIONS" && head.headers.contains("origin") &&
         head.headers.contains("access-control-request-method");
}

std::optional<Denial> Gate::Refusal(const ServedRequest& head) const {
  const std::string authority = head.HeaderValue("host");
  const std::string host = WithoutPort(authority);
  if (host != "localhost" && !IsAddress(host) && !IsNamed(hosts, host) &&
      !IsNamed(hosts, authority))
    return Denial{403, kBadTransport, "This Host is not allowed; name it with --allow-host"};
  if (head.headers.contains("origin") && !LetsIn(*this, head.HeaderValue("origin")))
    return Denial{403, kBadTransport, "This Origin is not allowed; name it with --allow-origin"};
  if (!token || IsPreflight(head)) return std::nullopt;
  constexpr std::string_view kScheme = "bearer ";
  const std::string given = head.HeaderValue("authorization");
  if (Lower(given).starts_with(kScheme) &&
      AreEqualSecrets(Trim(std::string_view(given).substr(kScheme.size())), *token))
    return std::nullopt;
  return Denial{401,
                kBadTransport,
                "Send the header Authorization: Bearer TOKEN, with the token from the file that "
                "understudy named as it started",
                {},
                {{"WWW-Authenticate", "Bearer"}}};
}

// The parser has let no control character into the values that this gives back.
std::vector<Header> Gate::CorsHeaders(const ServedRequest& head) const {
  const std::string origin = head.HeaderValue("origin");
  if (!LetsIn(*this, origin)) return {};
  std::vector<Header> headers{{"Access-Control-Allow-Origin", origin}, {"Vary", "Origin"}};
  if (!IsPreflight(head)) {
    headers.push_back(
        {"Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate, Retry-After"});
    return headers;
  }
  headers.push_back({"Access-Control-Allow-Methods", "GET, POST, DELETE"});
  // Tools may ask for headers of any name.
  headers.push_back(
      {"Access-Control-Allow-Headers", head.HeaderValue("access-control-request-headers")});
  headers.push_back({"Access-Control-Max-Age", "600"});
  return headers;
}

absl::StatusOr<std::string> ReadSecretFile(std::string_view option, const std::string& path) {
  const absl::StatusOr<std::string> text = ReadSmallFile(path, kLargestSecretFile);
  if (!text.ok())
    return absl::InvalidArgumentError(Cat(option, ": ", std::string(text.status().message())));
  const std::string_view secret = Trim(std::string_view(*text).substr(
      text->starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
  if (secret.size() >= kShortestSecret &&
      std::ranges::all_of(secret, [](char byte) { return byte > ' ' && byte <= '~'; }))
    return std::string(secret);
  return absl::InvalidArgumentError(Cat(option, ": ", path, " must hold one word of at least ",
                                        kShortestSecret,
                                        " ASCII characters; make one with: openssl rand -hex 32"));
}

absl::StatusOr<std::string> KeepOwnToken() {
  const std::optional<std::string> folder = StateFolder("serve");
  if (!folder)
    return absl::FailedPreconditionError(
        "there is no home folder to keep a token in; give --token-file");
  if (absl::Status made = MakePrivateFolder(*folder); !made.ok()) return made;
  const std::string path = JoinPath(*folder, "token");
  if (Exists(path)) return path;
  // Of two that start together, one wins, and both read its token.
  const std::string draft = Cat(path, ".", RandomText(6));
  absl::Status status = OpenFile::Create(draft, S_IRUSR | S_IWUSR, RandomText(32) + "\n").status();
  if (status.ok() && ::link(draft.c_str(), path.c_str()) != 0 && errno != EEXIST)
    status = FileError("create", path);
  unlink(draft.c_str());
  if (!status.ok()) return status;
  return path;
}

bool AreEqualSecrets(std::string_view one, std::string_view other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

}  // namespace understudy
