#include "shells/testing/scenario/stage.h"

#include <algorithm>
#include <csignal>
#include <span>
#include <utility>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/wire/decoder.h"
#include "core/wire/line_splitter.h"
#include "shells/testing/kinds/kinds.h"
#include "shells/testing/scenario/action_printer.h"
#include "shells/testing/scenario/shorthand.h"
#include "shells/testing/scenario/standard_server.h"

namespace understudy::scenario {
namespace {

std::vector<Line> Decode(std::string_view bytes, Decoder::Source source, ByteCount max_frame) {
  Decoder decoder(source);
  LineSplitter splitter(max_frame);
  std::vector<Line> lines;
  const std::string stream = Cat(bytes, "\n");
  for (size_t fed = 0; fed < stream.size();) {
    const std::span<char> space = splitter.Space();
    const size_t count = stream.copy(space.data(), space.size(), fed);
    splitter.Commit(count);
    fed += count;
    while (auto raw = splitter.Next()) lines.push_back(decoder.Decode(std::move(*raw)));
  }
  return lines;
}

void NoteAnswer(Inbox& inbox, const Line& line) {
  const auto* frame = std::get_if<Frame>(&line.content);
  if (frame == nullptr || !frame->is_response()) return;
  std::erase_if(inbox.unanswered, [&](const Inbox::Request& request) {
    return RequestId(JsonView(request.line.view())["id"]) == (*frame)->id;
  });
}

}  // namespace

void Inbox::Receive(const SharedText& line) {
  const JsonView frame(line.view());
  if (frame["id"] && frame["method"]) unanswered.push_back({line, received});
  received += ByteCount{line.size() + 1};
}

std::optional<ByteCount> StagedWorker::Unread() const {
  if (leaves_a_reader) return std::nullopt;
  return inbox.received - stops_reading_at.value_or(inbox.received);
}

void Stage::Play(Happening happening) {
  pending_.push_back(std::move(happening));
  PlayPending();
}

void Stage::PlayPending() {
  for (; !pending_.empty() || AdvanceLinks(); pending_.pop_front()) {
    const Event event{now_, pending_.front()};
    if (const auto* exit = std::get_if<event::WorkerExited>(&event.what)) {
      worker(exit->worker).exited = true;
    }
    kinds::Note(event);
    Transition next = CheckedStep(std::move(state_), event);
    state_ = std::move(next.state);
    for (laws::Violation& violation : laws_.Check(event, next.actions, state_.deadline())) {
      violations_.push_back(std::move(violation));
    }
    for (const Action& action : next.actions) Perform(action);
  }
}

void Stage::Advance(Duration duration) {
  const Instant start = now_;
  // A deadline that its tick leaves due breaks a law, and would keep this loop from ending.
  for (Deadline due = NextDeadline(); IsDue(due, start + duration) && violations_.empty();
       due = NextDeadline()) {
    now_ = std::max(now_, due.value_or(now_));
    untold_delay_ = now_ - start;
    for (auto& [id, staged] : workers_) {
      if (staged.link) staged.link->link().Receive({now_, {}, link::Tick{}});
    }
    Play(event::Tick{});
  }
  untold_delay_.reset();
  now_ = start + duration;
}

void Stage::ClientWrites(std::string_view bytes) {
  for (Line& line : Decode(bytes, Decoder::Source::kClient, settings_.max_frame)) {
    NoteAnswer(client_, line);
    Play(event::ClientLine{std::move(line)});
  }
}

void Stage::WorkerWrites(WorkerId id, std::string_view bytes) {
  for (Line& line : Decode(bytes, Decoder::Source::kWorker, settings_.max_frame)) {
    NoteAnswer(worker(id).inbox, line);
    worker(id).link ? worker(id).link->Write(now_, line)
                    : Play(event::WorkerLine{id, std::move(line)});
  }
  ExitIfDone(id);
  PlayPending();
}

std::string Stage::TakeActions() { return std::exchange(actions_, {}); }

std::vector<laws::Violation> Stage::TakeViolations() { return std::exchange(violations_, {}); }

void Stage::HandOver() {
  if (!state_.can_be_handed_over()) return Show("not at rest");
  for (auto& [id, staged] : workers_) {
    if (staged.link && !staged.link->link().gone())
      staged.link->link() = link::Link(id, staged.link->link().remains());
  }
  Play(event::HandedOver{"9.9.9"});
}

bool Stage::PlayHttp(WorkerId id, Words words) {
  const bool is_understood = worker(id).link && worker(id).link->Play(now_, words);
  PlayPending();
  return is_understood;
}

bool Stage::AdvanceLinks() {
  for (auto& [id, staged] : workers_) {
    if (!staged.link) continue;
    for (const std::string& request : staged.link->TakeRequests(now_, staged.scripted)) {
      if (!staged.opening || request.starts_with("POST call"))
        Show(Cat("link ", NumberOf(id), " ", request));
    }
    if (std::optional<Happening> event = staged.link->link().TakeEvent()) {
      pending_.push_back(*std::move(event));
      return true;
    }
  }
  return false;
}

Deadline Stage::NextDeadline() {
  Deadline earliest = state_.deadline();
  for (auto& [id, staged] : workers_) {
    if (staged.link) KeepEarliest(earliest, staged.link->link().deadline());
  }
  return earliest;
}

void Stage::Show(std::string_view line) {
  if (untold_delay_) actions_ += Cat("after ", Spell(*untold_delay_), ":\n");
  untold_delay_.reset();
  actions_ += Cat(line, "\n");
}

void Stage::Perform(const Action& action) {
  if (has_links_ &&
      Is<action::SendToWorker, action::CloseWorkerInput, action::SignalWorker>(action)) {
    StagedWorker& staged = worker(WorkerOf(action).value());
    if (const auto* send = std::get_if<action::SendToWorker>(&action))
      staged.inbox.Receive(send->line);
    return staged.link.value().link().Perform(action);
  }
  if (!IsRoutine(action)) Show(SpellAction(action));
  Match(
      action, [&](const action::SendToClient& send) { client_.Receive(send.line); },
      [&](const action::SendToWorker& send) { worker(send.worker).inbox.Receive(send.line); },
      [&](const action::StartWorker& start) {
        last_started_ = start.worker;
        if (has_links_) worker(start.worker).link.emplace(start.worker);
        if (has_links_ || !worker(start.worker).scripted)
          pending_.emplace_back(event::WorkerSpawned{start.worker});
      },
      [&](const action::CloseWorkerInput& close) {
        worker(close.worker).input_closed = true;
        ExitIfDone(close.worker);
      },
      [&](const action::Log& log) { closing_ |= log.occurrence == Occurrence::kClosing; },
      [&](const action::SignalWorker& signal) {
        const StagedWorker& killed = worker(signal.worker);
        if (killed.scripted) return;
        if (signal.signal != Signal::kKill) {
          pending_.emplace_back(
              event::WorkerExited{signal.worker, 0, static_cast<int>(signal.signal)});
          pending_.emplace_back(event::WorkerOutputEnded{signal.worker});
          return;
        }
        if (!killed.exited) pending_.emplace_back(event::WorkerExited{signal.worker, 0, SIGKILL});
        pending_.emplace_back(event::WorkerGone{signal.worker, killed.Unread()});
      },
      [](const auto&) {});
}

void Stage::ExitIfDone(WorkerId id) {
  const StagedWorker& staged = worker(id);
  const auto is_tool_call = [](const Inbox::Request& request) {
    const JsonView frame(request.line.view());
    return MethodNamed(frame["method"]) == Method::kToolsCall && !IsPrivate(frame["id"]);
  };
  if (staged.scripted || staged.exited || !staged.input_closed ||
      (closing_ && std::ranges::any_of(staged.inbox.unanswered, is_tool_call))) {
    return;
  }
  pending_.emplace_back(event::WorkerExited{id});
  pending_.emplace_back(event::WorkerOutputEnded{id});
}

bool Stage::IsRoutine(const Action& action) {
  return Match(
      action,
      [&](const action::Log& log) {
        return log.worker && !worker(*log.worker).scripted &&
               (log.occurrence == Occurrence::kWorkerStarted ||
                log.occurrence == Occurrence::kWorkerStopped);
      },
      [&](const action::SignalWorker& signal) {
        return !worker(signal.worker).scripted && worker(signal.worker).exited;
      },
      [&](action::ObserveWorker observe) { return !worker(observe.worker).scripted; },
      [&](const action::SendToWorker& send) {
        const JsonView frame(send.line.view());
        return worker(send.worker).opening &&
               (MethodNamed(frame["method"]) == Method::kInitialized ||
                (IsPrivate(frame["id"]) && IsOpeningMethod(frame["method"])));
      },
      [](const auto&) { return false; });
}

}  // namespace understudy::scenario
