#include "shells/check/remote_conversation.h"

#include <csignal>
#include <utility>

namespace understudy {
namespace {

constexpr WorkerId kOnlySession{1};

}  // namespace

RemoteConversation::RemoteConversation(const Endpoint& endpoint, ByteCount max_frame,
                                       const Reaper& reaper)
    : sink_(loop_, [this](Event&& event) { OnEvent(event); }),
      server_(loop_, reaper, endpoint, max_frame, sink_),
      limit_(loop_, [this] { loop_.Stop(); }),
      before_waiting_(loop_, [this] {
        do {
          server_.Flush();
        } while (std::exchange(has_news_, false));
        if (!responses_.empty() || failure_ || has_ended_) loop_.Stop();
      }) {
  signal(SIGPIPE, SIG_IGN);
  server_.Start({kOnlySession, std::nullopt});
}

RemoteConversation::~RemoteConversation() {
  responses_.clear();
  failure_.reset();
  server_.worker(kOnlySession).SendSignal({kOnlySession, Signal::kTerminate});
  Run(2s);
}

void RemoteConversation::Send(const SharedText& line) {
  server_.worker(kOnlySession).Send(line);
  has_news_ = true;
}

std::optional<Frame> RemoteConversation::Await(Clock::time_point deadline) {
  failure_.reset();
  if (responses_.empty())
    Run(std::chrono::ceil<Duration>(std::min<Clock::duration>(deadline - Clock::now(), 24h)));
  if (responses_.empty()) return std::nullopt;
  const Frame response = responses_.front();
  responses_.pop_front();
  return response;
}

void RemoteConversation::Run(Duration limit) {
  limit_.Set(loop_.Now() + limit);
  loop_.Run();
}

void RemoteConversation::OnEvent(const Event& event) {
  has_ended_ = has_ended_ || std::holds_alternative<event::WorkerExited>(event.what);
  if (const auto* failed = std::get_if<event::RequestFailed>(&event.what)) failure_ = *failed;
  const auto* output = std::get_if<event::WorkerLine>(&event.what);
  const Frame* frame = output != nullptr ? std::get_if<Frame>(&output->line.content) : nullptr;
  if (frame == nullptr) return;
  if (frame->is_response()) responses_.push_back(*frame);
  if ((*frame)->kind == FrameKind::kRequest) AnswerCallback(*frame);
}

}  // namespace understudy
