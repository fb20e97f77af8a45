#include "shells/admin/mailbox.h"

#include <utility>

namespace understudy {

AdminMailbox::AdminMailbox(Loop& loop, std::function<void(Request)> serve)
    : wakeup_(loop, [this, serve = std::move(serve)] {
        for (Request& request : TakeRequests()) serve(std::move(request));
      }) {}

void AdminMailbox::Leave(Request request) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  requests_.push_back(std::move(request));
  wakeup_.Wake();
}

void AdminMailbox::Close() {
  events_.Close();
  logs_.Close();
  const std::lock_guard lock(mutex_);
  closed_ = true;
  requests_.clear();
}

std::vector<AdminMailbox::Request> AdminMailbox::TakeRequests() {
  const std::lock_guard lock(mutex_);
  return std::exchange(requests_, {});
}

}  // namespace understudy
