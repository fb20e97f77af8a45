#include "shells/secrets/shapes.h"

#include <algorithm>
#include <array>
#include <string>

#include "core/base/text.h"
#include "core/base/words.h"

namespace understudy {
namespace {

using Found = std::vector<std::string_view>;

constexpr size_t kLongestName = 100;
constexpr size_t kShortestTokenBody = 8;
constexpr size_t kShortestTokenAsUser = 20;
constexpr size_t kLongestUserInfo = 512;
constexpr size_t kShortestKeyLine = 60;
constexpr size_t kShortestWebhookPath = 16;

constexpr auto kTokenPrefixes = std::to_array<std::string_view>(
    {"sk-",    "sk_live_", "sk_test_",    "rk_live_", "rk_test_", "whsec_",  "ghp_",  "gho_",
     "ghu_",   "ghs_",     "github_pat_", "ghr_",     "glpat-",   "xoxb-",   "xoxp-", "xoxa-",
     "xoxs-",  "xapp-",    "AKIA",        "ASIA",     "AIza",     "ya29.",   "eyJ",   "pypi-",
     "dop_v1", "shpat_",   "lin_api_",    "ntn_",     "sbp_",     "GOCSPX-", "SG.",   "tvly-",
     "gsk_",   "xai-",     "pplx-",       "figd_",    "ATATT",    "sntrys_"});
// These also begin ordinary names, such as npm_config_cache, but those have more parts.
constexpr auto kUndividedTokenPrefixes = std::to_array<std::string_view>({"npm_", "hf_"});

bool IsWordByte(char byte) {
  return IsLetterOrDigit(byte) || byte == '_' || byte == '-' || byte == '.';
}

template <typename Predicate>
std::string_view Prefix(std::string_view text, const Predicate& holds) {
  return text.substr(0, std::find_if_not(text.begin(), text.end(), holds) - text.begin());
}

// Skips colour codes too.
std::string_view Skip(std::string_view text, std::string_view bytes) {
  while (!text.empty()) {
    const size_t length = bytes.find(text[0]) == std::string_view::npos ? EscapeLength(text) : 1;
    if (length == 0) break;
    text.remove_prefix(length);
  }
  return text;
}

bool IsToken(std::string_view word) {
  const auto begins = [&](std::string_view prefix) {
    return word.starts_with(prefix) && word.size() >= prefix.size() + kShortestTokenBody;
  };
  const auto begins_undivided = [&](std::string_view prefix) {
    return begins(prefix) && word.size() > 4 * kShortestTokenBody &&
           word.find('_', prefix.size()) == std::string_view::npos;
  };
  return std::ranges::any_of(kTokenPrefixes, begins) ||
         std::ranges::any_of(kUndividedTokenPrefixes, begins_undivided);
}

// `rest` follows "://". A password may hold an unescaped @ or /, so the last @ ends it.
void FindUrlPassword(std::string_view rest, Found& found) {
  rest = rest.substr(0, kLongestUserInfo);
  rest = rest.substr(0, std::min(rest.find_first_of(" \t\r\n\""), rest.find("://")));
  const size_t colon = rest.find_first_of(":/");
  const size_t at = rest.rfind('@');
  if (at == std::string_view::npos) return;
  if (colon > at && at >= kShortestTokenAsUser) found.push_back(rest.substr(0, at));
  if (colon > at || rest[colon] != ':') return;
  const std::string_view password = rest.substr(colon + 1, at - colon - 1);
  const size_t digits = Prefix(password, IsDigit).size();
  const bool is_port_and_path = digits > 0 && password.substr(digits).starts_with('/');
  if (!is_port_and_path) found.push_back(password);
}

// Whoever knows a webhook's address can post to it. `rest` follows "://".
void FindWebhookPath(std::string_view rest, Found& found) {
  const std::string_view url = rest.substr(
      0,
      std::min(kLongestUserInfo, rest.substr(0, kLongestUserInfo).find_first_of(" \t\r\n\"'<>")));
  const size_t path = url.find('/');
  if (path == std::string_view::npos) return;
  size_t secret = url.starts_with("hooks.") ? path + 1 : std::string_view::npos;
  for (const std::string_view mark : {"/hooks/", "/webhook/", "/webhooks/", "/webhookb2/"}) {
    if (const size_t at = url.find(mark, path); at != std::string_view::npos)
      secret = std::min(secret, at + mark.size());
  }
  const auto is_random = [](std::string_view part) {
    return part.size() >= kShortestWebhookPath &&
           std::ranges::any_of(part, [](char byte) { return IsUpper(byte) || IsDigit(byte); });
  };
  if (secret < url.size() && std::ranges::any_of(Split(url.substr(secret), '/'), is_random))
    found.push_back(url.substr(secret));
}

// Go's drivers write user:password@tcp(host).
void FindDsnPassword(std::string_view rest, Found& found) {
  const std::string_view word =
      rest.substr(0, rest.substr(0, kLongestName).find_first_of(" \t\r\n:("));
  if (word.ends_with("@tcp") && word.size() < rest.size() && rest[word.size()] == '(')
    found.push_back(word.substr(0, word.rfind('@')));
}

// `text` starts with the opening quote, which is escaped in JSON that is quoted in JSON.
std::string_view Quoted(std::string_view text) {
  const std::string_view quote = text.substr(0, text.starts_with('\\') ? 2 : 1);
  text.remove_prefix(quote.size());
  size_t end = 0;
  while (end < text.size() && text[end] != '\n' && !text.substr(end).starts_with(quote))
    end += text[end] == '\\' && !text.substr(end + 1).starts_with('\n') ? 2 : 1;
  return text.substr(0, end);
}

// The value that follows `name`, at the start of `rest`; empty if none does.
std::string_view ValueOf(std::string_view name, std::string_view rest) {
  rest = Skip(Skip(rest, "\\\"'"), " \t");
  if (rest.starts_with('=') || rest.starts_with(':')) {
    rest = Skip(rest.substr(rest.starts_with("=>") ? 2 : 1), " \t");
  } else if (!name.starts_with("--") || rest.starts_with('-')) {
    return {};
  }
  // As in a list of arguments that a program prints: '--token', 'value'.
  if (name.starts_with("--")) rest = Skip(rest, ", ");
  if (rest.starts_with('"') || rest.starts_with('\'') || rest.starts_with("\\\""))
    return Quoted(rest);
  if (HasAnyOf(WordsOf(name), {"authorization", "cookie"}))
    return rest.substr(0, rest.find_first_of("\r\n\"'"));
  return rest.substr(0, rest.find_first_of(" \t\r\n\"'"));
}

// A traceback quotes source code, as in `token = read_token()`, and a compiler says
// "unexpected token: }". Those must stay readable.
bool IsCode(std::string_view value) {
  const std::string_view call = Prefix(value, IsWordByte);
  return std::ranges::none_of(value, IsLetterOrDigit) || value.starts_with(':') ||
         value.starts_with('=') ||
         (value.substr(call.size()).starts_with('(') && std::ranges::none_of(call, IsDigit)) ||
         IsAmong(Lower(call), {"true", "false", "null", "none", "undefined", "string", "await"});
}

// In prose and in logs a bare "key" is seldom a secret, unlike in a variable's name or a URL.
bool AnnouncesSecret(std::string_view name, char before, std::string_view rest) {
  const std::string_view next = Skip(rest, "\\\"' \t");
  if (!name.starts_with("--") && !next.starts_with('=') && !next.starts_with(':')) return false;
  if (Lower(name) == "key") return before == '?' || before == '&';
  return name == "PWD" ? before == ';' : NamesASecret(name);  // As in ODBC's connection strings.
}

// A key is printed line by line, and its first line may have come in an earlier read.
bool IsLineOfAKey(std::string_view line) {
  const auto is_base64 = [](char byte) {
    return IsLetterOrDigit(byte) || byte == '+' || byte == '/' || byte == '=';
  };
  return line.size() >= kShortestKeyLine && std::ranges::all_of(line, is_base64) &&
         std::ranges::any_of(line, IsUpper) && std::ranges::any_of(line, IsDigit);
}

void FindPrivateKeys(std::string_view text, Found& found) {
  constexpr std::string_view kMark = "PRIVATE KEY-----";
  bool inside = false;
  for (std::string_view line : Lines(text)) {
    line = Trim(line);
    const size_t mark = line.find(kMark);
    if (mark != std::string_view::npos && line.rfind("BEGIN", mark) != std::string_view::npos) {
      found.push_back(line.substr(mark + kMark.size()));
      inside = found.back().empty();
    } else if (line.starts_with("-----END")) {
      inside = false;
    } else if (inside || IsLineOfAKey(line)) {
      found.push_back(line);
    }
  }
}

}  // namespace

bool NamesASecret(std::string_view name) {
  if (name.size() > kLongestName || name == "PWD") return false;
  std::vector<std::string> words = WordsOf(name);
  // As in API_KEY_2 and TOKEN_PROD.
  while (words.size() > 1 &&
         (IsDigit(words.back()[0]) ||
          IsAmong(words.back(), {"prod", "production", "dev", "test", "live", "value", "base"}))) {
    words.pop_back();
  }
  if (words.empty()) return false;
  // The last word says what the value is: TOKEN_FILE is a file, and KeyError an error.
  const std::string& last = words.back();
  if (HasAnyOf(words, {"webhook"}) && IsAmong(last, {"webhook", "url", "uri"})) return true;
  const auto ends = [&](std::string_view suffix) { return last.ends_with(suffix); };
  return IsAmong(last, {"key", "pass", "pwd", "pw", "pat", "auth", "authorization", "cookie",
                        "credential", "credentials", "secrets", "signature", "sig", "dsn"}) ||
         std::ranges::any_of(std::to_array<std::string_view>(
                                 {"token", "secret", "password", "passwd", "passphrase", "apikey"}),
                             ends);
}

std::vector<std::string_view> FindSecrets(std::string_view text) {
  Found found;
  FindPrivateKeys(text, found);
  for (size_t at = 0; at < text.size();) {
    // A colour code ends with a letter, which is no part of the word that it paints.
    at += EscapeLength(text.substr(at));
    const std::string_view word = Prefix(text.substr(at), IsWordByte);
    const std::string_view rest = text.substr(at + word.size());
    std::string_view value;
    if (word.empty()) {
      for (const std::string_view separator : {"://", R"(:\/\/)"}) {
        if (rest.starts_with(separator)) FindUrlPassword(rest.substr(separator.size()), found);
      }
      if (rest.starts_with("://")) FindWebhookPath(rest.substr(3), found);
      if (rest.starts_with(':')) FindDsnPassword(rest.substr(1), found);
    } else if (IsToken(word)) {
      value = word;
    } else if (word == "Bearer" && rest.starts_with(' ')) {
      value = rest.substr(1, rest.find_first_of(" \t\r\n\"'\\", 1) - 1);
      if (value.size() < kShortestTokenBody) value = {};
    } else if (AnnouncesSecret(word, at > 0 ? text[at - 1] : ' ', rest)) {
      value = ValueOf(word, rest);
    }
    if (!value.empty() && !IsCode(value)) found.push_back(value);
    // Past the value, so that no byte is read for more than one name.
    at = value.empty() ? at + std::max<size_t>(word.size(), EscapeLength(rest) == 0 ? 1 : 0)
                       : static_cast<size_t>(value.data() - text.data()) + value.size();
  }
  std::erase_if(found, [](std::string_view secret) { return secret.empty(); });
  return found;
}

}  // namespace understudy
