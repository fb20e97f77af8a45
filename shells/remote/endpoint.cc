#include "shells/remote/endpoint.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "core/base/text.h"
#include "core/base/words.h"
#include "shells/platform/environment.h"
#include "shells/remote/libcurl.h"

namespace understudy {
namespace {

bool IsLoopback(const std::string& host) {
  in_addr address{};
  return Lower(host) == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
          ntohl(address.s_addr) >> 24U == IN_LOOPBACKNET);
}

absl::StatusOr<std::string> ExpandVariables(std::string_view option, std::string_view text) {
  std::string expanded;
  for (size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    const size_t end = text.find('}', start);
    if (end == std::string_view::npos)
      return absl::InvalidArgumentError(Cat(option, " has a ${ without its }"));
    const std::string name(text.substr(start + 2, end - start - 2));
    const std::string value = OwnVariable(name.c_str());
    if (value.empty())
      return absl::InvalidArgumentError(
          Cat(option, " needs the variable ", Abridge(name, 60),
              ", which is not set; set it where the client starts understudy"));
    expanded += Cat(text.substr(0, start), value);
    text.remove_prefix(end + 1);
  }
  return expanded.append(text);
}

absl::StatusOr<Header> ReadHeaderOption(const std::string& option) {
  const bool is_only_a_name = IsHeaderName(option);
  // It may be a token that was given by mistake, so the error does not quote it.
  if (is_only_a_name && std::getenv(option.c_str()) == nullptr)
    return absl::InvalidArgumentError(
        "--header: expected 'Name: value', or a name that is also that of a variable");
  const absl::StatusOr<std::string> line = is_only_a_name
                                               ? Cat(option, ": ", std::getenv(option.c_str()))
                                               : ExpandVariables("--header", option);
  if (!line.ok()) return line.status();
  absl::StatusOr<Header> header = ParseHeader(*line);
  if (!header.ok())
    return absl::InvalidArgumentError(Cat("--header: ", std::string(header.status().message())));
  return header;
}

}  // namespace

std::optional<Url> Url::Parse(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(Curl().url(), Curl().url_cleanup);
  if (Curl().url_set(parsed.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK)
    return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* value = nullptr;
    Curl().url_get(parsed.get(), which, &value, CURLU_DEFAULT_PORT);
    const std::unique_ptr<char, void (*)(void*)> owned(value, Curl().free);
    return std::string(value != nullptr ? value : "");
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  const std::string host = part(CURLUPART_HOST);
  if (scheme != "http" && scheme != "https") return std::nullopt;
  return Url{.text = text,
             .host = host,
             .origin = Lower(Cat(scheme, "://", host, ":", part(CURLUPART_PORT))),
             .is_secure = scheme == "https",
             .is_loopback = IsLoopback(host),
             .has_user = !part(CURLUPART_USER).empty() || !part(CURLUPART_PASSWORD).empty()};
}

absl::StatusOr<Header> ParseHeader(std::string_view line) {
  line = Trim(line);
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos || !IsHeaderName(line.substr(0, colon)))
    return absl::InvalidArgumentError("expected 'Name: value'");
  Header header{std::string(line.substr(0, colon)), std::string(Trim(line.substr(colon + 1)))};
  if (std::ranges::any_of(header.value,
                          [](unsigned char byte) { return byte < ' ' && byte != '\t'; }))
    return absl::InvalidArgumentError(
        Cat("the value of ", header.name, " has a line break or a control character"));
  const std::string name = Lower(header.name);
  if (IsAmong(name, {"content-length", "transfer-encoding", "last-event-id", "mcp-session-id"}))
    return absl::InvalidArgumentError(Cat(header.name, " is the transport's own; drop it"));
  return header;
}

absl::StatusOr<Endpoint> Endpoint::From(const std::string& url,
                                        const std::vector<std::string>& headers,
                                        const std::string& header_command) {
  if (absl::Status loaded = LoadLibcurl(); !loaded.ok()) return loaded;
  const absl::StatusOr<std::string> expanded = ExpandVariables("--url", url);
  if (!expanded.ok()) return expanded.status();
  const std::optional<Url> parsed = Url::Parse(std::string(Trim(*expanded)));
  if (!parsed)
    return absl::InvalidArgumentError("--url: expected a URL that begins with https:// or http://");
  Endpoint endpoint{*parsed, {}, header_command};
  for (const std::string& option : headers) {
    absl::StatusOr<Header> header = ReadHeaderOption(option);
    if (!header.ok()) return header.status();
    if (!header->value.empty()) endpoint.headers.push_back(*std::move(header));
  }
  const bool has_credentials = !headers.empty() || !header_command.empty() || parsed->has_user;
  if (has_credentials && !parsed->is_secure && !parsed->is_loopback)
    return absl::InvalidArgumentError(Cat("headers and passwords would go to ", parsed->host,
                                          " unencrypted; use https://, or a tunnel to localhost"));
  return endpoint;
}

}  // namespace understudy
