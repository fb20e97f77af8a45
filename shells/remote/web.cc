#include "shells/remote/web.h"

#include <csignal>

#include "shells/remote/http_client.h"

namespace understudy {

oauth::Response AskTheWeb(const oauth::Request& request) {
  // To give up on a renewal may be to lose the login.
  constexpr Duration kLongestRequest = 1min;
  constexpr size_t kLargestAnswer = size_t{1} << 20U;
  const std::optional<Url> url = Url::Parse(request.url);
  if (!url) return {.body = "its address is malformed", .may_be_read = false};
  std::signal(SIGPIPE, SIG_IGN);
  Loop loop;
  HttpClient client(loop);
  Transfer transfer(client, {request.body ? "POST" : "GET", *url, request.headers,
                             SharedText(request.body.value_or("")), kLongestRequest});
  oauth::Response response;
  const auto is_over = [&] {
    return transfer.result() || response.body.size() > kLargestAnswer ||
           (transfer.status() != 0 &&
            transfer.HeaderValue("content-type").starts_with("text/event-stream"));
  };
  const BeforeWaiting before_waiting(loop, [&] {
    do {
      response.body += transfer.TakeBody();
    } while (!is_over() && client.Proceed());
    if (is_over()) loop.Stop();
  });
  loop.Run();
  response.body += transfer.TakeBody();
  if (transfer.result().value_or(CURLE_OK) != CURLE_OK)
    return {.body = transfer.Error(), .may_be_read = transfer.may_be_sent()};
  response.status = transfer.status();
  response.challenge = transfer.HeaderValue("www-authenticate");
  if (const std::optional<Url> target = transfer.Redirection()) response.location = target->text;
  return response;
}

}  // namespace understudy
