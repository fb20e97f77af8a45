#include "shells/admin/mailbox.h"

#include <utility>

namespace understudy {

AdminMailbox::AdminMailbox(Loop& loop, SessionLog& log, std::function<void(Request)> serve)
    : wakeup_(loop,
              [this, serve = std::move(serve)] {
                for (Request& request : TakeRequests()) serve(std::move(request));
              }),
      log_(log) {}

void AdminMailbox::Leave(Request request) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  requests_.push_back(std::move(request));
  wakeup_.Wake();
}

void AdminMailbox::Close() {
  events().Close();
  logs().Close();
  const std::lock_guard lock(mutex_);
  closed_ = true;
  requests_.clear();
}

std::vector<AdminMailbox::Request> AdminMailbox::TakeRequests() {
  const std::lock_guard lock(mutex_);
  return std::exchange(requests_, {});
}

}  // namespace understudy
