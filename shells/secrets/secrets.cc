#include "shells/secrets/secrets.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "core/base/text.h"
#include "core/base/words.h"
#include "core/json/scalars.h"
#include "core/json/text.h"
#include "core/json/view.h"
#include "shells/secrets/shapes.h"

namespace understudy {
namespace {

// A shorter value would turn up by chance, and its mask would give it away.
constexpr size_t kShortestKnown = 5;

bool IsExistingPath(const std::string& value) {
  return value.starts_with('/') && access(value.c_str(), F_OK) == 0;
}

// A server that takes a password out of a URL may print it so.
std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    const char* const digits = text.data() + at + 1;
    uint8_t byte = 0;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[at];
    at += is_escape ? 2 : 0;
  }
  return decoded;
}

}  // namespace

Secrets::Secrets(const std::vector<std::string>& command,
                 const std::vector<std::string>& environment) {
  LearnFrom(command);
  LearnFrom(environment);
}

void Secrets::LearnFrom(const std::vector<std::string>& command) {
  for (const std::string_view word : command) {
    for (const std::string_view secret : FindSecrets(word)) {
      Learn(secret);
      Learn(PercentDecoded(secret));
    }
    const size_t equals = word.find('=');
    if (equals != std::string_view::npos && NamesASecret(word.substr(0, equals)))
      Learn(word.substr(equals + 1));
  }
  for (size_t at = 1; at < command.size(); ++at) {
    const std::string& option = command[at - 1];
    if (option.starts_with('-') && option.find('=') == std::string::npos && NamesASecret(option) &&
        !command[at].starts_with("--")) {
      Learn(command[at]);
    }
  }
}

// Line by line, since output is masked in whole lines as they come.
void Secrets::Learn(std::string_view secret) {
  for (const std::string_view line : Lines(secret)) {
    std::string value(Trim(line));
    if (value.size() < kShortestKnown || IsAmong(value, known_) || Lower(value) == "false" ||
        IsExistingPath(value)) {
      continue;
    }
    known_.push_back(std::move(value));
    const std::string_view credentials = Trim(line).substr(Trim(line).find(' ') + 1);
    if (Trim(line).starts_with("Bearer ") || Trim(line).starts_with("Basic ")) Learn(credentials);
  }
}

std::string Secrets::Mask(std::string_view text) const {
  std::vector<std::string_view> secrets = FindSecrets(text);
  for (const std::string& value : known_) {
    for (size_t at = text.find(value); at != std::string_view::npos;
         at = text.find(value, at + value.size())) {
      secrets.push_back(text.substr(at, value.size()));
    }
  }
  std::ranges::sort(secrets, {}, [](std::string_view secret) { return secret.data(); });
  std::string masked;
  size_t copied = 0;
  for (const std::string_view secret : secrets) {
    const auto begin = static_cast<size_t>(secret.data() - text.data());
    if (begin >= copied) masked.append(text.substr(copied, begin - copied)).append(kMask);
    copied = std::max(copied, begin + secret.size());
  }
  return masked.append(text.substr(copied));
}

std::string Secrets::MaskJson(std::string_view json, Strings which) const {
  std::string masked;
  std::string member;
  for (size_t at = json.find('"'); at != std::string_view::npos; at = json.find('"')) {
    const JsonView token(json.substr(at, StringTokenLength(json.substr(at))));
    // In prose and in JSON a bare "key" is seldom a secret.
    const bool is_announced =
        Trim(json.substr(0, at)) == ":" && member != "key" && NamesASecret(member);
    masked += json.substr(0, at);
    json.remove_prefix(at + token.text().size());
    const std::string text = token.String();
    const bool is_name = Trim(json).starts_with(':');
    member = is_name ? text : "";
    const bool stays = is_name || (which == Strings::kWithAKnownValue && !IsKnownIn(text));
    const std::string shown = stays ? text : (is_announced ? std::string(kMask) : Mask(text));
    masked += shown == text ? std::string(token.text()) : Quote(shown);
  }
  return masked.append(json);
}

bool Secrets::IsKnownIn(std::string_view text) const {
  return std::ranges::any_of(known_, [&](const std::string& secret) {
    return text.find(secret) != std::string_view::npos;
  });
}

}  // namespace understudy
