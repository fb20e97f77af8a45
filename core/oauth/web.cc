#include "core/oauth/web.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "core/base/text.h"
#include "core/base/words.h"

namespace understudy::oauth {
namespace {

constexpr size_t kLongestAddress = 4096;
constexpr size_t kLongestScopes = 8192;

bool IsVisible(char byte) { return byte > ' ' && byte <= '~'; }

bool ConsistsOf(std::string_view text, std::string_view bytes) {
  return text.find_first_not_of(bytes) == std::string_view::npos;
}

bool IsLoopbackHost(std::string_view host) {
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && ConsistsOf(host, "0123456789."));
}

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

// Takes a token or a quoted string from the start of `rest`.
std::string TakeValue(std::string_view& rest) {
  std::string value;
  const bool is_quoted = rest.starts_with('"');
  size_t at = is_quoted ? 1 : 0;
  for (; at < rest.size() && (is_quoted ? rest[at] != '"' : rest[at] != ',' && rest[at] != ' ');
       ++at) {
    if (is_quoted && rest[at] == '\\' && at + 1 < rest.size()) ++at;
    value += rest[at];
  }
  rest.remove_prefix(std::min(at + 1, rest.size()));
  return value;
}

}  // namespace

std::optional<Address> Address::Parse(std::string_view text) {
  const size_t scheme_end = text.find("://");
  const std::string scheme = Lower(text.substr(0, scheme_end));
  if (scheme_end == std::string_view::npos || (scheme != "http" && scheme != "https") ||
      text.size() > kLongestAddress || !std::ranges::all_of(text, IsVisible) ||
      text.find_first_of("#\\\"<>`") != std::string_view::npos)
    return std::nullopt;
  const std::string_view rest = text.substr(scheme_end + 3);
  const size_t authority_end = std::min(rest.find_first_of("/?"), rest.size());
  const std::string authority = Lower(rest.substr(0, authority_end));
  const bool is_v6 = authority.starts_with('[');
  const size_t host_end = is_v6 ? authority.find(']') + 1 : authority.find(':');
  const std::string host = authority.substr(0, host_end);
  const std::string port = authority.substr(host.size());
  const bool is_host =
      is_v6 ? host.size() > 2 && ConsistsOf(host.substr(1, host.size() - 2), "0123456789abcdef:")
            : !host.empty() && ConsistsOf(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_");
  if (!is_host || (!port.empty() && (port[0] != ':' || !ConsistsOf(port.substr(1), "0123456789"))))
    return std::nullopt;
  std::string_view path = rest.substr(authority_end, rest.find('?') - authority_end);
  while (path.ends_with('/')) path.remove_suffix(1);
  const bool is_secure = scheme == "https";
  return Address{
      .text = std::string(text),
      .origin = Cat(scheme, "://", host, port == (is_secure ? ":443" : ":80") ? "" : port),
      .path = std::string(path),
      .is_secure = is_secure,
      .is_loopback = IsLoopbackHost(host)};
}

bool MayLeadTo(const Address& server, const Address& target) {
  return target.is_loopback ? server.is_loopback : target.is_secure;
}

std::string EncodeComponent(std::string_view text) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string encoded;
  for (const char byte : text) {
    const auto number = static_cast<unsigned char>(byte);
    if (IsLetterOrDigit(byte) || ConsistsOf({&byte, 1}, "-._~")) {
      encoded += byte;
    } else {
      encoded += {'%', kHex[number >> 4U], kHex[number & 15U]};
    }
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
  std::optional<Challenge> found;
  bool is_bearer = false;
  while (true) {
    header.remove_prefix(std::min(header.find_first_not_of(" \t,"), header.size()));
    if (header.empty()) return found;
    const size_t end = std::min(header.find_first_of(" \t,="), header.size());
    const std::string word = Lower(header.substr(0, end));
    header = Trim(header.substr(end));
    if (!header.starts_with('=')) {
      is_bearer = word == "bearer" && !found;
      if (is_bearer) found.emplace();
      continue;
    }
    header = Trim(header.substr(1));
    const std::string value = TakeValue(header);
    if (is_bearer && word == "resource_metadata") found->resource_metadata = value;
    if (is_bearer && word == "scope") found->scope = JoinScopes(value, {});
    if (is_bearer && word == "error") found->error = value;
  }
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
