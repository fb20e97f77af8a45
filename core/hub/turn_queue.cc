#include "core/hub/turn_queue.h"

#include <algorithm>

#include "core/base/variants.h"

namespace understudy::hub {

// A writer may save only as it ends, so even a worker that starts after its write is behind.
void TurnQueue::OnStarted(SessionNumber session) {
  if (writers_.empty()) {
    uninformed_.insert(session);
  } else {
    out_.Add(Post{session, event::RivalWrote{}});
  }
}

void TurnQueue::OnActed(SessionNumber session, const understudy::Action& action) {
  if (const auto* turn = std::get_if<action::WantTurn>(&action)) Want(session, turn->wanted);
  if (const auto* log = std::get_if<action::Log>(&action))
    has_warned_ |= log->occurrence == Occurrence::kRivalWriter;
  if (Is<action::Exit>(action)) OnEnded(session);
}

void TurnQueue::OnEnded(SessionNumber session) {
  Want(session, /*wanted=*/false);
  writers_.erase(session);
  uninformed_.erase(session);
}

void TurnQueue::Want(SessionNumber session, bool wanted) {
  const auto place = std::ranges::find(queue_, session);
  if (wanted) {
    if (place == queue_.end()) queue_.push_back(session);
    if (queue_.size() == 1) Grant(session);
  } else if (place != queue_.end()) {
    const bool was_holder = place == queue_.begin();
    queue_.erase(place);
    if (was_holder && !queue_.empty()) Grant(queue_.front());
  }
}

void TurnQueue::Grant(SessionNumber session) {
  if (writers_.insert(session).second) {
    if (writers_.size() == 2 && !has_warned_)
      out_.Add(Post{session, event::RivalWrote{/*is_news=*/true}});
    std::erase_if(uninformed_, [&](SessionNumber other) {
      if (other != session) out_.Add(Post{other, event::RivalWrote{}});
      return other != session;
    });
  }
  out_.Add(Post{session, event::TurnGranted{}});
}

}  // namespace understudy::hub
