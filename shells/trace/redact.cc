#include "shells/trace/redact.h"

#include <algorithm>
#include <deque>
#include <map>
#include <stdexcept>
#include <tuple>
#include <unordered_set>

#include "core/base/source_files.h"
#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/json/splice.h"
#include "core/json/text.h"
#include "core/mcp/errors.h"
#include "core/step.h"
#include "core/wire/compose.h"
#include "shells/config/settings.h"
#include "shells/trace/stand_ins.h"
#include "shells/trace/writer.h"

namespace understudy {
namespace {

constexpr ByteCount kMostUnwritten = Mebibytes(1);
// Stands for the patterns of --restart-on, and is put into whatever matched one.
constexpr std::string_view kMatchMark = "restart-on";

// Redaction changes the lengths of lines, so the count of bytes that a worker left unread must be
// translated for the same calls to count as unread.
class UnreadBytes {
 public:
  void OnSent(uint64_t original, uint64_t redacted) {
    if (lines_.size() == kRememberedLines) lines_.pop_back();
    lines_.emplace_front(original + 1, redacted + 1);
  }

  uint64_t Translate(uint64_t unread) const {
    uint64_t translated = 0;
    for (const auto& [original, redacted] : lines_) {
      if (unread < original) return translated + std::min(unread, redacted - 1);
      unread -= original;
      translated += redacted;
    }
    return translated;
  }

 private:
  static constexpr size_t kRememberedLines = 65'536;

  std::deque<std::pair<uint64_t, uint64_t>> lines_;  // The latest first.
};

v1::TraceHeader RedactHeader(const v1::TraceHeader& original, const Settings& settings,
                             const StandIns& stand_ins) {
  // It starts from the settings, so that a field which is not thought of here is left out.
  Settings redacted = settings;
  for (auto& rule : redacted.overrides.journal) {
    if (!rule.pointer.empty()) rule.pointer = stand_ins.ForPointer(rule.pointer);
  }
  redacted.restart_on = {};
  if (!settings.restart_on.empty()) redacted.restart_on.Add(std::string(kMatchMark));
  v1::Config config;
  for (const std::string& word : original.config().command())
    config.add_command(stand_ins.For(word));
  v1::TraceHeader header = HeaderFor(config, redacted);
  header.set_redacted(true);
  return header;
}

// Only a client's id gets an answer. From a worker this is a log line in JSON, whose `id` may be
// anything at all.
std::string RedactStrayJson(const Malformed& malformed, Decoder::Source source,
                            const StandIns& stand_ins) {
  if (malformed.id_text.empty() || source == Decoder::Source::kWorker) return "{}";
  return stand_ins.ForFrame(Cat(R"({"id":)", malformed.id_text, "}"));
}

// A worker may print the JSON of others, so only a response to something that was asked is taken
// for its own. It costs a hash of each id.
class LineRedactor {
 public:
  LineRedactor(const StandIns& stand_ins, Patterns restart_on)
      : stand_ins_(stand_ins), restart_on_(std::move(restart_on)) {}

  std::string MarkOf(std::string_view lines) const {
    return HasMatchingLine(lines, restart_on_) ? Cat(kMatchMark, " ") : "";
  }

  void OnSentToWorker(const v1::TraceAction::Text& text) {
    const JsonView frame(text.literal());
    if (frame["method"]) asked_.insert(RequestId::Hash()(RequestId(frame["id"])));
  }

  std::string Redact(const Line& line, Decoder::Source source) {
    const std::string_view text = line.text.view();
    const auto frame = [&](const Frame& whole) { return RedactFrame(whole, source); };
    const auto batch = [&](const Batch& whole) { return RedactBatch(whole, source); };
    return Match(
        line.content, frame, batch, [&](Blank) { return std::string(text); },
        [&](const Glued& glued) {
          return MarkOf(text) + stand_ins_.For(text.substr(0, glued.prefix_size)) +
                 stand_ins_.ForQuotation(glued.response.text().view(),
                                         WasAsked(glued.response->id));
        },
        [&](const Malformed& malformed) {
          if (malformed.is_json && MarkOf(text).empty())
            return RedactStrayJson(malformed, source, stand_ins_);
          return Cat(IsTornFrame(text) ? R"({"jsonrpc":0,"method":0,)" : "", MarkOf(text),
                     stand_ins_.ForLine(text));
        },
        [&](const Fragment& fragment) {
          const std::string id =
              WasAsked(fragment.id) ? fragment.id.Json() : Quote(stand_ins_.For(fragment.id.key()));
          return JsonObject()
              .Text("jsonrpc", "2.0")
              .Json("id", fragment.id.valid() ? id : "")
              .Build();
        },
        [&](const Oversize& oversize) {
          return Match(oversize.outline, frame, batch,
                       [](std::monostate) { return std::string("{}"); });
        });
  }

 private:
  bool WasAsked(const RequestId& id) const {
    return id.valid() && (asked_.contains(RequestId::Hash()(id)) ||
                          (id.Twin().valid() && asked_.contains(RequestId::Hash()(id.Twin()))));
  }

  std::string WithMark(const Frame& original, std::string redacted) const {
    if (!IsMatchingError(original, restart_on_)) return redacted;
    const SharedText text(std::move(redacted));
    const JsonView copy(text.view());
    Splice splice(text);
    if (copy["error"].is_object()) splice.Set(copy["error"], "data", Quote(kMatchMark));
    if (copy["result"].is_object())
      splice.Set(copy["result"], "content", JsonArray({TextBlock(kMatchMark)}));
    return std::string(splice.Apply().view());
  }

  // Even its shape is the server's data.
  static SharedText WithoutCheckpoint(const Frame& frame) {
    const JsonView state = frame->kind == FrameKind::kResult && frame->body["version"]
                               ? frame->body["state"]
                               : JsonView();
    return state ? Splice(frame.text()).Replace(state, Quote(state.text())).Apply() : frame.text();
  }

  std::string RedactFrame(const Frame& frame, Decoder::Source source) {
    const bool from_client = source == Decoder::Source::kClient;
    if (from_client && frame->kind == FrameKind::kRequest)
      asked_.insert(RequestId::Hash()(frame->id));
    const bool is_nameless_error = frame->kind == FrameKind::kError && !frame->id.valid();
    return from_client || !frame.is_response() || is_nameless_error || WasAsked(frame->id)
               ? WithMark(frame, stand_ins_.ForFrame(WithoutCheckpoint(frame).view()))
               : stand_ins_.ForQuotation(frame.text().view(), /*keep_id=*/false);
  }

  std::string RedactBatch(const Batch& batch, Decoder::Source source) {
    std::vector<std::string> members;
    members.reserve(batch.members.size());
    for (const auto& member : batch.members) {
      members.push_back(Match(
          member, [&](const Frame& frame) { return RedactFrame(frame, source); },
          [&](const Malformed& malformed) {
            return RedactStrayJson(malformed, source, stand_ins_);
          }));
    }
    if (batch.mended && members.size() == 1) {
      const SharedText response(members[0]);
      return std::string(
          Splice(response).Remove(JsonView(response.view()), "jsonrpc").Apply().view());
    }
    if (batch.trailer.empty()) return JsonArray(members);
    std::string text;
    for (const std::string& member : members) text += member;
    return text + Redact(Decoder(source).Decode(batch.trailer), source);
  }

  const StandIns& stand_ins_;
  std::unordered_set<size_t> asked_;
  Patterns restart_on_;
};

// The words before a colon are ours, such as "could not start"; what follows may name a file.
std::string RedactBuildFailure(std::string_view failure, const StandIns& stand_ins) {
  const size_t colon = failure.find(':');
  if (colon == std::string_view::npos) return std::string(failure);
  return Cat(failure.substr(0, colon), ": ", stand_ins.For(failure.substr(colon)));
}

// Paths keep their folders apart, since the guard against rollover loops counts by folder too.
std::string RedactPath(std::string_view path, const StandIns& stand_ins) {
  const size_t name = path.rfind('/') + 1;
  return Cat(stand_ins.For(path.substr(0, name)), name > 0 ? "/" : "",
             stand_ins.For(path.substr(name)), SourceEnding(path));
}

std::string RedactSnapshot(const Line& line, const StandIns& stand_ins) {
  const auto* batch = std::get_if<Batch>(&line.content);
  if (batch == nullptr) return {};
  std::vector<std::string> answers;
  for (const Frame& answer : batch->Frames()) {
    if (MethodNamed(answer->id_text) != Method::kOther)
      answers.push_back(stand_ins.ForFrame(answer.text().view()));
  }
  return JsonArray(answers);
}

void RedactEvent(const Event& event, const StandIns& stand_ins, LineRedactor& lines,
                 v1::TraceEvent& out) {
  const auto hide = [&](std::string* text) { *text = stand_ins.For(*text); };

  Match(
      event.what,
      [&](const event::ClientLine& input) {
        out.mutable_client_line()->set_text(lines.Redact(input.line, Decoder::Source::kClient));
      },
      [&](const event::WorkerLine& output) {
        out.mutable_worker_line()->set_text(lines.Redact(output.line, Decoder::Source::kWorker));
      },
      [&](const event::WorkerStderr& output) {
        out.set_worker_stderr(lines.MarkOf(output.lines.view()) +
                              stand_ins.ForLines(output.lines.view()));
      },
      [&](const event::SnapshotLoaded& loaded) {
        out.mutable_snapshot_loaded()->mutable_line()->set_text(
            RedactSnapshot(loaded.line, stand_ins));
      },
      [&](const event::RequestFailed& failed) {
        out.mutable_request_failed()->set_why(RedactBuildFailure(failed.why, stand_ins));
        hide(out.mutable_request_failed()->mutable_detail());
        hide(out.mutable_request_failed()->mutable_remedy());
      },
      [&](const event::SpawnFailed&) { hide(out.mutable_spawn_failed()); },
      [&](const event::UpgradeFailed&) { hide(out.mutable_upgrade_failed()); },
      [](const event::HandedOver&) {},
      [&](const event::FileChanged& change) {
        out.mutable_file_changed()->set_path(RedactPath(change.path, stand_ins));
      },
      [&](const event::BuildFinished& build) {
        hide(out.mutable_build_finished()->mutable_output());
        if (build.failure)
          out.mutable_build_finished()->set_failure(RedactBuildFailure(*build.failure, stand_ins));
      },
      [&](const event::OnStopFinished& finished) {
        if (finished.failure)
          out.mutable_on_stop_finished()->set_failure(
              RedactBuildFailure(*finished.failure, stand_ins));
      },
      [&](const event::ChannelRead&) {
        if (out.has_channel_refused()) return hide(out.mutable_channel_refused());
        v1::TraceRelease& release = *out.mutable_channel_read();
        for (std::string* text : {release.mutable_generation(), release.mutable_server(),
                                  release.mutable_executable(), release.mutable_binary_sha256(),
                                  release.mutable_provenance(), release.mutable_predecessor(),
                                  release.mutable_label(), release.mutable_tree_sha256()}) {
          hide(text);
        }
        for (std::string& argument : *release.mutable_arguments()) hide(&argument);
      },
      [](const event::ShutdownRequested&) {},  // Its cause is in our own words.
      // An event that holds a string must be named above before this compiles.
      [&]<typename Plain>(const Plain&) { static_assert(std::is_trivially_copyable_v<Plain>); });
}

// Whether two actions do the same thing, to the same worker, with the same event's bytes.
bool AreAlike(const v1::TraceAction& one, const v1::TraceAction& other) {
  const auto gist = [](const v1::TraceAction& action) {
    return std::tuple(action.what_case(), action.worker(), action.send_to_client().step(),
                      action.send_to_worker().step(), action.log().occurrence(),
                      action.rollover_outcome().verdict(), action.exit());
  };
  return gist(one) == gist(other);
}

class Redactor {
 public:
  Redactor(const StandIns& stand_ins, const Settings& original, const Settings& settings,
           TraceWriter& writer)
      : stand_ins_(stand_ins),
        lines_(stand_ins, original.restart_on),
        state_(settings),
        writer_(writer) {}

  // Whether the core has failed one of its own checks, and so can take no further step.
  bool broken() const { return broken_; }

  // Returns whether the copy's actions are like the original's.
  bool Add(TraceReader::Step& step) {
    v1::TraceEvent& recorded = *step.recorded.mutable_event();
    RedactEvent(step.event, stand_ins_, lines_, recorded);
    for (const v1::TraceAction& action : step.recorded.actions())
      lines_.OnSentToWorker(action.send_to_worker());
    if (recorded.has_worker_observed()) {
      recorded.mutable_worker_observed()->set_unread(
          unread_[recorded.worker()].Translate(recorded.worker_observed().unread()));
    }
    if (recorded.worker_gone().has_unread()) {
      recorded.mutable_worker_gone()->set_unread(
          unread_[recorded.worker()].Translate(recorded.worker_gone().unread()));
    }
    if (recorded.has_worker_gone() || recorded.has_spawn_failed()) unread_.erase(recorded.worker());

    const Event event = *decoder_.Decode(step.recorded);
    std::vector<Action> actions;
    try {
      Transition transition = Step(std::move(state_), event);
      state_ = std::move(transition.state);
      actions = std::move(transition.actions);
    } catch (const std::logic_error&) {
      broken_ = true;  // This is the fault to report, so the copy must end with its event.
    }
    const v1::TraceStep copy = writer_.Add(event, actions);
    return std::equal(step.recorded.actions().begin(), step.recorded.actions().end(),
                      copy.actions().begin(), copy.actions().end(),
                      [&](const v1::TraceAction& original, const v1::TraceAction& redacted) {
                        if (original.has_send_to_worker()) {
                          unread_[original.worker()].OnSent(original.send_to_worker().size(),
                                                            redacted.send_to_worker().size());
                        }
                        return AreAlike(original, redacted);
                      });
  }

 private:
  const StandIns& stand_ins_;
  LineRedactor lines_;
  State state_;
  TraceWriter& writer_;
  EventDecoder decoder_;
  std::map<uint32_t, UnreadBytes> unread_;
  bool broken_ = false;
};

}  // namespace

absl::StatusOr<Redaction> Redact(TraceReader& original, const std::string& path) {
  const StandIns stand_ins;
  const v1::TraceHeader header = RedactHeader(original.header(), original.settings(), stand_ins);
  const absl::StatusOr<Settings> settings = ToSettings(header.config());
  if (!settings.ok()) return settings.status();
  absl::StatusOr<TraceWriter> writer = TraceWriter::Create(path, header);
  if (!writer.ok()) return writer.status();

  Redactor redactor(stand_ins, original.settings(), *settings, *writer);
  Redaction redaction;
  absl::Status status;
  while (status.ok() && !redactor.broken()) {
    absl::StatusOr<std::optional<TraceReader::Step>> step = original.Next();
    status = step.status();
    if (!step.ok() || !*step) break;
    if (!redactor.Add(**step) && !redaction.diverges_at) redaction.diverges_at = original.steps();
    if (writer->pending() > kMostUnwritten) status = writer->Flush();
  }
  status.Update(writer->Flush());
  if (status.ok()) return redaction;
  unlink(path.c_str());
  return status;
}

}  // namespace understudy
