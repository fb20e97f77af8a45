// HTTP requests on our loop. Nothing calls back from here: whoever owns a transfer looks at it
// before the loop waits, so that it may start and end others without entering libcurl twice.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/json/bytes.h"
#include "core/oauth/web.h"
#include "shells/platform/loop.h"
#include "shells/remote/endpoint.h"
#include "shells/remote/libcurl.h"
#include "shells/supervisor/bequest.h"

namespace understudy {

// It must outlive its transfers. libcurl must be loaded.
class HttpClient {
 public:
  explicit HttpClient(Loop& loop);
  HttpClient(const HttpClient&) = delete;
  ~HttpClient();

  // Puts the transfers on their way that were made or resumed since the last time. Returns false if
  // there are none.
  bool Proceed();

  // Its cookies.
  void Bequeath(v1::HandOver& hand_over) const;
  void TakeOver(const v1::HandOver& hand_over);

 private:
  friend class Transfer;
  struct Socket;

  // The authorities that a server's certificate may come from. What is empty is left to libcurl.
  struct Trust {
    std::string file;
    std::string folder;
    std::string certificates;  // As PEM, in the file's place.

    bool empty() const { return file.empty() && folder.empty() && certificates.empty(); }
  };
  // The system's, or those of SSL_CERT_FILE and SSL_CERT_DIR; and besides them those of
  // NODE_EXTRA_CA_CERTS, which is how a company's own are given to most clients.
  static Trust FindTrust();

  static int OnSocket(CURL* easy, curl_socket_t descriptor, int wanted, void* client, void* socket);
  static int OnTimeout(CURLM* multi, long milliseconds, void* client);
  void Act(curl_socket_t descriptor, int events);
  // Null if too many origins have one.
  CURLSH* CookieJarOf(const std::string& origin);

  Loop& loop_;
  CURLM* multi_;
  // libcurl's own rules would give a host's cookies to its other ports, and to its neighbours.
  std::map<std::string, CURLSH*> cookie_jars_;
  const Trust trust_ = FindTrust();
  Timer timer_;
  bool has_news_ = false;
};

struct HttpRequest {
  std::string method;
  Url url;
  std::vector<Header> headers;
  SharedText body = {};
  Timeout limit = {};
};

// One request, which is sent at most once, and follows no redirect. Destruction hangs up.
class Transfer {
 public:
  Transfer(HttpClient& client, HttpRequest request);
  Transfer(const Transfer&) = delete;
  ~Transfer();

  // Until this holds, not a byte of the request has left.
  bool may_be_sent() const { return may_be_sent_; }
  // 0 until the response's headers are in.
  int status() const { return status_; }
  // `name` is in lower case. Empty if there is none.
  std::string HeaderValue(const std::string& name) const;
  std::optional<Url> Redirection() const;
  // The body since the last time. If it is not taken, the server is made to wait.
  std::string TakeBody();

  // CURLE_OK if the response has ended in order. Empty while it goes on.
  std::optional<CURLcode> result() const { return result_; }
  // It quotes no URL.
  std::string Error() const;
  // For a request that has not left. It may be empty.
  std::string Remedy() const;
  // From when the request began to leave, to the head of its response.
  Duration time_to_answer() const { return answered_at_ - sent_at_; }

 private:
  friend class HttpClient;

  static int BeforeSending(void* self, char*, char*, int, int);
  static size_t OnHeader(char* data, size_t, size_t size, void* self);
  static size_t OnBody(char* data, size_t, size_t size, void* self);

  HttpClient& client_;
  SharedText request_body_;
  CURL* easy_;
  curl_slist* request_headers_ = nullptr;
  bool may_be_sent_ = false;
  bool paused_ = false;
  int status_ = 0;
  Instant sent_at_{};
  Instant answered_at_{};
  std::map<std::string, std::string> headers_;
  std::string body_;
  std::optional<CURLcode> result_;
};

// For commands that have nothing else to do: it blocks for up to a minute, on a loop of its own.
// libcurl must be loaded.
oauth::Response AskTheWeb(const oauth::Request& request);

}  // namespace understudy
