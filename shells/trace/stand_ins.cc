#include "shells/trace/stand_ins.h"

#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/last_words.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/json/text.h"
#include "core/json/view.h"
#include "core/mcp/notice_member.h"
#include "core/mcp/setup.h"
#include "shells/platform/files.h"

namespace understudy {
namespace {

constexpr size_t kKeyBytes = 32;
constexpr size_t kStandInBytes = 6;

// The member names that remain, wherever they stand.
constexpr auto kVocabulary = std::to_array<std::string_view>(
    {// JSON-RPC.
     "jsonrpc", "id", "method", "params", "result", "error", "code", "message", "data", "_meta",
     // The opening.
     "protocolVersion", "supportedVersions", "capabilities", "clientInfo", "serverInfo", "version",
     "listChanged", "subscribe", "io.modelcontextprotocol/protocolVersion",
     "io.modelcontextprotocol/clientCapabilities", "io.modelcontextprotocol/clientInfo",
     "io.modelcontextprotocol/serverInfo",
     // Lists.
     "tools", "prompts", "resources", "resourceTemplates", "cursor", "nextCursor", "ttlMs",
     "cacheScope", "description", "inputSchema", "outputSchema", "properties",
     "additionalProperties", "unevaluatedProperties",
     // Contracts and probes.
     "annotations", "readOnlyHint", "idempotentHint", "replayContract", "io.libmcp/effect",
     "recovery", "state", "kind", "key", "verdict",
     // Calls.
     "name", "arguments", "sql", "query", "statement", "content", "structuredContent", "isError",
     "type", "text", "understudy_notice", "requestId", "reason", "progress", "progressToken",
     "total",
     // Tasks, rounds and elicitation.
     "task", "taskId", "status", "ttl", "resultType", "requestState", "inputRequests",
     "inputResponses", "mode", "action", "elicitationId", "elicitations",
     // Subscriptions and the log level.
     "uri", "level", "notifications", "toolsListChanged", "promptsListChanged",
     "resourcesListChanged", "resourceSubscriptions", "io.modelcontextprotocol/subscriptionId"});

// A place is a path of member names, with * for any element of an array.

// Ids remain, strings or numbers, because they must go on matching the ones that the core makes up.
constexpr auto kIdPlaces = std::to_array<std::string_view>(
    {"/id", "/params/requestId", "/params/_meta/io.modelcontextprotocol/subscriptionId",
     "/result/_meta/io.modelcontextprotocol/subscriptionId"});

constexpr auto kNumberPlaces = std::to_array<std::string_view>(
    {"/error/code", "/params/progress", "/params/progressToken", "/params/_meta/progressToken",
     "/result/ttlMs", "/result/ttl", "/result/task/ttl", "/params/ttl", "/params/ttlMs"});

constexpr auto kRevisionPlaces = std::to_array<std::string_view>(
    {"/params/protocolVersion", "/params/_meta/io.modelcontextprotocol/protocolVersion",
     "/result/protocolVersion", "/result/supportedVersions/*"});

// Any method may put anything in these places, so only the protocol's own words remain there.
constexpr auto kKeywordPlaces = std::to_array<std::string_view>(
    {"/result/verdict", "/result/result/resultType", "/params/status", "/params/mode",
     "/result/action", "/result/resultType", "/result/status", "/result/task/status",
     "/result/tools/*/_meta/io.libmcp/effect/recovery/kind",
     "/result/tools/*/_meta/io.libmcp/effect/state/kind"});

constexpr auto kKeywords = std::to_array<std::string_view>(
    {// Results, tasks and elicitation.
     "complete", "task", "working", "input_required", "completed", "failed", "cancelled", "url",
     "accept",
     // Contracts and probes.
     "replay_safe", "deduplicated", "probe_required", "at_most_once", "stateless", "journaled",
     "checkpointed", "generation_pinned", "convergent", "never_replay", "not_run"});

// Such as 2025-11-25.
bool IsRevision(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00";
  return std::equal(
      text.begin(), text.end(), kShape.begin(), kShape.end(),
      [](char byte, char shape) { return shape == '-' ? byte == '-' : IsDigit(byte); });
}

// One pass over the text, keeping the path to the value at hand.
class FrameRedactor {
 public:
  enum class Keep { kAllThatSteers, kId, kNothing };

  FrameRedactor(const StandIns& stand_ins, std::string_view json, Keep keep)
      : stand_ins_(stand_ins),
        keep_(keep),
        rest_(json),
        calls_a_tool_(JsonView(Trim(json))["method"].Spells("tools/call")),
        calls_through_agent_tool_(
            calls_a_tool_ && JsonView(Trim(json)).At("/params/name").Spells("understudy_call")),
        tool_(ToolName::Read(
            JsonView(Trim(json))
                .At(calls_through_agent_tool_ ? "/params/arguments/name" : "/params/name")
                .String())) {}

  std::string Run() && {
    while (!rest_.empty()) {
      const char first = rest_[0];
      if (first == '"') {
        OnString(JsonView(Take(StringTokenLength(rest_))));
      } else if (std::string_view("{}[],: \t\r").find(first) == std::string_view::npos) {
        OnBareWord(Take(std::min(rest_.find_first_of("{}[],: \t\r\""), rest_.size())));
      } else {
        OnPunctuation(Take(1)[0]);
      }
    }
    return std::move(out_);
  }

 private:
  std::string_view Take(size_t count) {
    const std::string_view token = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return token;
  }

  void OnPunctuation(char mark) {
    out_ += mark;
    if (mark == '{' || mark == '[') container_paths_.push_back(path_.size());
    if (mark == '[') path_ += "/*";
    if ((mark != '}' && mark != ']') || container_paths_.empty()) return;
    path_.resize(container_paths_.back());
    container_paths_.pop_back();
  }

  // A worker's scalars are not checked, so this may be any word.
  void OnBareWord(std::string_view word) {
    if (word.find_first_not_of("0123456789+-.eE") != std::string_view::npos) {
      out_ += word == "true" || word == "false" ? word : "null";
    } else if (IsKeptId() || (keep_ == Keep::kAllThatSteers && IsAmong(path_, kNumberPlaces))) {
      out_ += word;
    } else {
      out_ += stand_ins_.ForNumber(word);
    }
  }

  void OnString(JsonView string) {
    const std::string text = string.String();
    if (Trim(rest_).starts_with(':') && !container_paths_.empty()) {
      const std::string name = IsAmong(text, kVocabulary) || IsAmong(text, kFarReachingKeywords)
                                   ? text
                                   : stand_ins_.For(text);
      path_.resize(container_paths_.back());
      path_ += Cat("/", name);
      out_ += Quote(name);
    } else if (Remains(text)) {
      out_ += string.text();
    } else if (calls_a_tool_ && path_.starts_with("/params/arguments/") && IsBareUse(text)) {
      out_ += Quote(Cat(text.substr(0, 4), stand_ins_.For(text)));
    } else if (IsSql()) {
      out_ += Quote(ForSql(text));
    } else {
      const bool is_pointer = path_.starts_with("/result/tools/*/_meta/") &&
                              path_.ends_with("/key") && text.starts_with('/');
      out_ += Quote(is_pointer ? stand_ins_.ForPointer(text) : stand_ins_.For(text));
    }
  }

  bool IsKeptId() const {
    return keep_ == Keep::kAllThatSteers ? IsAmong(path_, kIdPlaces)
                                         : keep_ == Keep::kId && path_ == "/id";
  }

  bool IsSql() const {
    return calls_a_tool_ && path_.starts_with("/params/arguments/") &&
           tool_.TakesSqlIn(path_.substr(path_.rfind('/') + 1), /*writes=*/true);
  }

  // Statements that set up a session as `sql` does, and one that stands for all of it.
  std::string ForSql(const std::string& sql) const {
    const Setup setup = SetupOfSql(sql);
    return Cat(stand_ins_.For(sql), setup.sign == Setup::Sign::kNamed ? ";USE x" : "",
               setup.ends_transaction ? ";COMMIT" : "", setup.begins_transaction ? ";BEGIN" : "");
  }

  bool Remains(std::string_view text) const {
    if (IsKeptId() || (path_ == "/jsonrpc" && text == "2.0")) return true;
    if (keep_ != Keep::kAllThatSteers) return false;
    if (path_ == "/method" || path_ == "/result/tools/*/name") return true;
    if (path_ == "/params/name") return calls_a_tool_;
    if (path_ == "/params/arguments/name") return calls_through_agent_tool_;
    if (IsAmong(path_, kRevisionPlaces)) return IsRevision(text);
    const bool is_contract =
        path_.starts_with("/result/tools/*/annotations/") && path_.ends_with("/replayContract");
    return (is_contract || IsAmong(path_, kKeywordPlaces)) && IsAmong(text, kKeywords);
  }

  const StandIns& stand_ins_;
  Keep keep_;
  std::string_view rest_;
  bool calls_a_tool_;
  bool calls_through_agent_tool_;
  ToolName tool_;
  std::string out_;
  std::string path_;
  std::vector<size_t> container_paths_;  // The length of the path to each open object or array.
};

}  // namespace

StandIns::StandIns() : key_(RandomBytes(kKeyBytes)) {}

uint64_t StandIns::Hash(std::string_view text) const {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  if (HMAC(EVP_sha256(), key_.data(), static_cast<int>(key_.size()),
           reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(),
           nullptr) == nullptr) {
    throw std::runtime_error("cannot compute a stand-in");
  }
  uint64_t hash = 0;
  for (size_t i = 0; i < kStandInBytes; ++i) hash = hash * 256 + digest[i];
  return hash;
}

std::string StandIns::For(std::string_view text) const {
  return text.empty() ? "" : absl::StrFormat("x%012x", Hash(text));
}

std::string StandIns::ForNumber(std::string_view number) const { return Cat(Hash(number)); }

std::string StandIns::ForLine(std::string_view line) const {
  if (line.starts_with(kPythonNamesCause)) return std::string(kPythonNamesCause);
  switch (ComplaintIn(line)) {
    case Complaint::kNone:
      break;
    case Complaint::kConflict:
      return Cat("EADDRINUSE ", For(line));
    case Complaint::kDenial:
      return Cat("EACCES ", For(line));
    case Complaint::kBadCode:
      return Cat("SyntaxError ", For(line));
    case Complaint::kOtherError:
      return Cat("error: ", For(line));
  }
  return For(line);
}

std::string StandIns::ForLines(std::string_view lines) const {
  std::string redacted;
  for (const std::string_view line : Lines(lines)) redacted += ForLine(line) + "\n";
  return redacted;
}

std::string StandIns::ForPointer(std::string_view pointer) const {
  if (!IsJsonPointer(pointer)) return "/~";  // As malformed as it was.
  std::string redacted;
  for (const std::string_view token : Split(pointer.substr(1), '/')) {
    const std::string name = UnescapePointerToken(token);
    const bool is_index = name.find_first_not_of("0123456789") == std::string::npos;
    redacted += Cat("/", is_index || IsAmong(name, kVocabulary) ? std::string(token) : For(name));
  }
  return redacted.empty() ? "/" : redacted;
}

std::string StandIns::ForFrame(std::string_view json) const {
  return FrameRedactor(*this, json, FrameRedactor::Keep::kAllThatSteers).Run();
}

std::string StandIns::ForQuotation(std::string_view json, bool keep_id) const {
  using Keep = FrameRedactor::Keep;
  return FrameRedactor(*this, json, keep_id ? Keep::kId : Keep::kNothing).Run();
}

}  // namespace understudy
