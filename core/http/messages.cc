#include "core/http/messages.h"

#include "core/base/text.h"
#include "core/base/words.h"
#include "core/json/text.h"
#include "core/wire/compose.h"

namespace understudy {

Accepts AcceptsOf(const HeaderMap& headers) {
  const auto header = headers.find("accept");
  if (header == headers.end() || header->second.empty()) return {};
  Accepts accepts{.json = false, .events = false};
  for (const std::string_view range : Split(header->second, ',')) {
    const std::string type = Lower(Trim(range.substr(0, range.find(';'))));
    const size_t weight = range.find("q=");
    if (weight != std::string_view::npos && JsonView(Trim(range.substr(weight + 2))).Number() == 0)
      continue;
    accepts.json |= IsAmong(type, {"application/json", "application/*", "*/*"});
    accepts.events |= IsAmong(type, {"text/event-stream", "text/*", "*/*"});
  }
  return accepts;
}

HttpResponse Denied(const Denial& denial, std::string_view id) {
  return {denial.status,
          ComposeError(id, denial.code, "[understudy] " + denial.message, denial.data),
          denial.headers};
}

SharedText ComposeLostAnswer(std::string_view id, int code) {
  return ComposeError(
      id, code,
      "[understudy] The answer to this call was lost. The call may or may not have run: check its "
      "effects before you retry it.",
      JsonObject().Text("outcome", "unknown").Text("reason", "worker_lost").Build());
}

}  // namespace understudy
