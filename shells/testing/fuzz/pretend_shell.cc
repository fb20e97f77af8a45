#include "shells/testing/fuzz/pretend_shell.h"

#include <algorithm>
#include <stdexcept>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/wire/skimmer.h"
#include "shells/testing/kinds/kinds.h"
#include "shells/testing/sim/shrink.h"
#include "shells/testing/sim/transcript.h"

namespace understudy::fuzz {

PretendShell::PretendShell(Settings settings)
    : settings_(std::move(settings)), state_(settings_), laws_(settings_) {}

void PretendShell::Emit(Event::What what) {
  if (exited_) return;
  constexpr size_t kMostEvents = 20'000;
  if (events_.size() == kMostEvents)
    throw std::runtime_error("The session goes round in circles:\n" +
                             sim::Transcript(settings_, events_, 12));
  const Event& event = events_.emplace_back(Event{now_, std::move(what)});
  std::vector<Action> actions;
  try {
    kinds::Note(event);
    Transition transition = CheckedStep(std::move(state_), event);
    state_ = std::move(transition.state);
    actions = std::move(transition.actions);
  } catch (const std::logic_error& error) {
    ExpectNone({{laws::LawName::kCoreAssertion, error.what()}});
  }
  ExpectNone(laws_.Check(event, actions, state_.deadline()));
  for (const Action& action : actions) Note(action);
}

void PretendShell::ExpectRest() { ExpectNone(laws_.CheckAtRest()); }

void PretendShell::TellLink(WorkerId id, ExchangeId exchange, decltype(link::Input::what) what) {
  if (!workers.contains(id)) return;
  Worker& worker = workers.at(id);
  if (Is<link::Refused, link::Ended>(what)) worker.requests.erase(exchange);
  worker.link.value().Receive({now_, exchange, std::move(what)});
  AdvanceLinks();
}

void PretendShell::AdvanceLinks() {
  for (auto place = workers.begin(); place != workers.end();) {
    auto& [id, worker] = *place;
    if (!worker.link) return;
    if (!std::exchange(worker.spawned, true)) Emit(event::WorkerSpawned{id});
    if (IsDue(worker.link->deadline(), now_)) worker.link->Receive({now_, {}, link::Tick{}});
    for (link::Order& order : worker.link->TakeOrders()) {
      worker.requests.erase(order.exchange);
      if (auto* request = std::get_if<link::Request>(&order.what))
        worker.requests.emplace(order.exchange, std::move(*request));
    }
    std::optional<Event::What> event = worker.link->TakeEvent();
    if (!event) {
      ++place;
      continue;
    }
    if (worker.link->gone()) workers.erase(place);
    Emit(*std::move(event));
    place = workers.begin();
  }
}

void PretendShell::Wait(Duration duration) {
  const Deadline deadline = state_.deadline();
  now_ = std::max(now_, std::min(now_ + duration, deadline.value_or(Instant::max())));
  if (IsDue(deadline, now_)) Emit(event::Tick{});
}

Line PretendShell::LineFrom(Decoder::Source source, std::string_view text, bool oversize) {
  Decoder& decoder = source == Decoder::Source::kClient ? client_decoder_ : worker_decoder_;
  text = text.substr(0, text.find('\n'));
  if (!oversize) return decoder.Decode(text);
  Skimmer skimmer;
  skimmer.Feed(text);
  return decoder.Decode(RawLine{ByteBuffer(skimmer.Outline()), /*oversize=*/true});
}

void PretendShell::Note(const Action& action) {
  const auto requests_in = [&](const SharedText& line) {
    std::vector<Frame> frames = FramesIn(worker_decoder_.Decode(line.view()));
    std::erase_if(frames, [](const Frame& frame) { return frame->kind != FrameKind::kRequest; });
    return frames;
  };
  if (const auto worker = workers.find(WorkerOf(action).value_or(WorkerId{}));
      worker != workers.end() && worker->second.link)
    return worker->second.link->Perform(action);
  Match(
      action,
      [&](const action::StartWorker& start) {
        workers[start.worker] = {};
        if (settings_.remote) workers[start.worker].link.emplace(start.worker);
      },
      [&](const action::SendToWorker& send) {
        Worker& worker = workers.at(send.worker);
        worker.sent += ByteCount{send.line.size() + 1};
        for (const Frame& frame : requests_in(send.line)) {
          worker.unanswered.push_back({frame, worker.sent});
        }
      },
      [&](const action::SendToClient& send) {
        for (const Frame& frame : requests_in(send.line)) callbacks.push_back(frame);
      },
      [&](const action::SignalWorker& signal) {
        workers.at(signal.worker).killed |= signal.signal == Signal::kKill;
      },
      [&](action::MeasureWorker measure) { measured.push_back(measure.worker); },
      [&](action::CountDiskWrites count) { counted.push_back(count.worker); },
      [&](action::WantTurn turn) { wants_turn = turn.wanted; },
      [&](action::RunOnStop run) { running_on_stop.push_back(run.worker); },
      [&](action::RunBuild) { building = true; },
      [&](action::ReadChannel) { reading_channel = true; },
      [&](const action::LoadSnapshot&) { loading_snapshot = true; },
      [&](action::Exit) { exited_ = true; }, [](const auto&) {});
}

void PretendShell::ExpectNone(const std::vector<laws::Violation>& violations) const {
  if (violations.empty()) return;
  const std::vector<Event> shrunk = sim::Shrink(settings_, events_, violations[0].law);
  throw std::runtime_error(
      Cat(laws::Describe(violations[0]), "\n", sim::Transcript(settings_, shrunk, shrunk.size())));
}

}  // namespace understudy::fuzz
