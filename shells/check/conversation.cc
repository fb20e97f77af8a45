#include "shells/check/conversation.h"

#include <poll.h>

#include <array>
#include <csignal>
#include <deque>
#include <thread>
#include <utility>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/wire/compose.h"
#include "shells/platform/line_reader.h"
#include "shells/platform/line_writer.h"
#include "shells/platform/linux.h"
#include "shells/process/orderly_stop.h"
#include "shells/remote/remote_server.h"

namespace understudy {
namespace {

constexpr int kLookIntervalMs = 10;  // For the exit, which has no descriptor to wait on.
constexpr size_t kMostNoise = 3;
constexpr size_t kMostNotable = 5;
constexpr WorkerId kOnlySession{1};

SharedText AnswerToCallback(const Frame& request) {
  const std::string_view id = request->id_text.text();
  return request->method == Method::kPing ? ComposeResult(id, "{}")
                                          : ComposeError(id, kMethodNotFound, "Method not found");
}

class ProcessConversation final : public Conversation {
 public:
  ProcessConversation(Child child, ChildRole role, const Settings& settings, Secrets secrets)
      : child_(std::move(child)),
        secrets_(std::move(secrets)),
        stop_times_(role == ChildRole::kWorker ? std::optional(settings.stop_times())
                                               : std::nullopt),
        reader_(Decoder::Source::kWorker, settings.max_frame) {}

  ~ProcessConversation() override {
    if (!stop_times_) return;
    writer_ = LineWriter();
    child_.pipes().input = {};
    ByteCount taken;
    for (OrderlyStop stop(child_.tree(), *stop_times_, /*delay=*/0s);
         !stop.Proceed(child_.pipes(), taken);) {
      taken += Drain(child_.pipes().output) + Drain(child_.pipes().errors);
      std::this_thread::sleep_for(std::chrono::milliseconds(kLookIntervalMs));
    }
  }

  void Send(const SharedText& line) override { writer_.AddLine(line); }

  std::optional<Frame> Await(Clock::time_point deadline) override {
    while (true) {
      if (std::optional<Frame> response = TakeResponse()) return response;
      if (over_ || Clock::now() >= deadline) return std::nullopt;
      Exchange();
    }
  }

  std::optional<std::string> ExitReason() const override {
    const std::optional<Child::Exit> exit = child_.FindExit();
    if (!exit) return std::nullopt;
    if (exit->code < 0) return "ended";
    return exit->signal != 0 ? Cat("was killed by signal ", exit->signal)
                             : Cat("exited with status ", exit->code);
  }

  bool succeeded() const override {
    const std::optional<Child::Exit> exit = child_.FindExit();
    return exit && exit->code == 0 && exit->signal == 0;
  }

  // A cause is often followed by a long trace, or by the usage.
  std::string errors() const override {
    const std::string tail = errors_.Text();
    std::string earlier;
    for (const std::string& line : notable_) {
      if (tail.find(line) == std::string::npos) earlier += line + "\n";
    }
    return earlier.empty() ? tail : Cat(earlier, "...\n", tail);
  }

  std::vector<std::string> noise() const override { return noise_; }
  LastWords last_words() const override { return last_words_; }

 private:
  std::optional<Frame> TakeResponse() {
    while (std::optional<RawLine> raw = reader_.Next()) Sort(reader_.Decode(*std::move(raw)));
    while (!frames_.empty()) {
      const Frame frame = std::move(frames_.front());
      frames_.pop_front();
      if (frame->kind == FrameKind::kError) last_words_.Read(frame->body["message"].String());
      if (frame.is_response()) return frame;
      if (frame->kind == FrameKind::kRequest) Send(AnswerToCallback(frame));
    }
    return std::nullopt;
  }

  void Sort(const Line& line) {
    if (Is<Frame>(line.content) && !std::exchange(has_printed_frame_, true))
      child_.FindServer({line.text.size()});
    if (const auto* frame = std::get_if<Frame>(&line.content)) return frames_.push_back(*frame);
    if (!Is<Batch>(line.content)) last_words_.Read(line.text.view());
    if (noise_.size() < kMostNoise) noise_.push_back(Abridge(secrets_.Mask(line.text.view()), 80));
    if (const auto* batch = std::get_if<Batch>(&line.content)) {
      for (const Frame& frame : batch->Frames()) frames_.push_back(frame);
    }
  }

  void Exchange() {
    TreePipes& pipes = child_.pipes();
    const bool had_exited = child_.FindExit() && !child_.PassToHeir();
    writer_.Flush(pipes.input.get());
    std::array<pollfd, 2> watched{{{output_ended_ ? -1 : pipes.output.get(), POLLIN, 0},
                                   {errors_ended_ ? -1 : pipes.errors.get(), POLLIN, 0}}};
    over_ =
        poll(watched.data(), watched.size(), had_exited ? 0 : kLookIntervalMs) == 0 && had_exited;
    if (watched[0].revents != 0)
      output_ended_ = reader_.Read(pipes.output.get()) == ReadResult::kEnd;
    if (watched[1].revents != 0)
      errors_ended_ = error_reader_.Read(pipes.errors.get()) == ReadResult::kEnd;
    const std::string lines = secrets_.Mask(error_reader_.Take(/*all=*/over_));
    errors_.Append(lines);
    last_words_.Read(lines);
    for (const std::string_view line : Lines(lines)) {
      if (Trim(line).empty() || (!notable_.empty() && ComplaintIn(line) == Complaint::kNone))
        continue;
      if (notable_.size() == kMostNotable) notable_.erase(notable_.begin() + 2);
      OutputTail plain;
      plain.Append(line.substr(0, 300));
      notable_.push_back(plain.Text());
    }
  }

  Child child_;
  Secrets secrets_;
  std::optional<StopTimes> stop_times_;  // Empty if it is killed outright.
  std::deque<Frame> frames_;
  bool has_printed_frame_ = false;
  LineWriter writer_;
  LineReader reader_;
  TextReader error_reader_;
  OutputTail errors_;
  std::vector<std::string> notable_;  // The first line of those, and the last few complaints.
  LastWords last_words_;
  std::vector<std::string> noise_;
  bool output_ended_ = false;
  bool errors_ended_ = false;
  bool over_ = false;
};

class RemoteConversation final : public Conversation {
 public:
  RemoteConversation(const Endpoint& endpoint, ByteCount max_frame, const Reaper& reaper)
      : sink_(loop_, [this](Event&& event) { OnEvent(event); }),
        server_(loop_, reaper, endpoint, max_frame, sink_),
        limit_(loop_, [this] { loop_.Stop(); }),
        before_waiting_(loop_, [this] {
          do {
            server_.Flush();
          } while (std::exchange(has_news_, false));
          if (!responses_.empty() || failure_ || has_ended_) loop_.Stop();
        }) {
    server_.Start({kOnlySession, std::nullopt});
  }

  ~RemoteConversation() override {
    responses_.clear();
    failure_.reset();
    server_.worker(kOnlySession).SendSignal({kOnlySession, Signal::kTerminate});
    Run(2s);
  }

  void Send(const SharedText& line) override {
    server_.worker(kOnlySession).Send(line);
    has_news_ = true;
  }

  std::optional<Frame> Await(Clock::time_point deadline) override {
    failure_.reset();
    if (responses_.empty())
      Run(std::chrono::ceil<Duration>(std::min<Clock::duration>(deadline - Clock::now(), 24h)));
    if (responses_.empty()) return std::nullopt;
    const Frame response = responses_.front();
    responses_.pop_front();
    return response;
  }

  std::optional<std::string> ExitReason() const override {
    return failure_ ? std::optional(failure_->why) : std::nullopt;
  }
  std::string errors() const override { return failure_ ? failure_->detail : ""; }
  std::string remedy() const override { return failure_ ? failure_->remedy : ""; }
  bool needs_sign_in() const override { return failure_ && failure_->needs_sign_in; }

 private:
  // Until a response, a failure, the session's end or the deadline.
  void Run(Duration limit) {
    limit_.Set(loop_.Now() + limit);
    loop_.Run();
  }

  void OnEvent(const Event& event) {
    has_ended_ = has_ended_ || std::holds_alternative<event::WorkerExited>(event.what);
    if (const auto* failed = std::get_if<event::RequestFailed>(&event.what)) failure_ = *failed;
    const auto* output = std::get_if<event::WorkerLine>(&event.what);
    const Frame* frame = output != nullptr ? std::get_if<Frame>(&output->line.content) : nullptr;
    if (frame == nullptr) return;
    if (frame->is_response()) responses_.push_back(*frame);
    if ((*frame)->kind == FrameKind::kRequest) Send(AnswerToCallback(*frame));
  }

  Loop loop_;
  EventSink sink_;
  RemoteServer server_;
  std::deque<Frame> responses_;
  std::optional<event::RequestFailed> failure_;
  bool has_ended_ = false;
  bool has_news_ = false;
  Timer limit_;
  BeforeWaiting before_waiting_;
};

}  // namespace

std::unique_ptr<Conversation> Conversation::With(Child child, ChildRole role,
                                                 const Settings& settings, Secrets secrets) {
  signal(SIGPIPE, SIG_IGN);
  return std::make_unique<ProcessConversation>(std::move(child), role, settings,
                                               std::move(secrets));
}

std::unique_ptr<Conversation> Conversation::With(const Endpoint& endpoint, ByteCount max_frame,
                                                 const Reaper& reaper) {
  signal(SIGPIPE, SIG_IGN);
  return std::make_unique<RemoteConversation>(endpoint, max_frame, reaper);
}

}  // namespace understudy
