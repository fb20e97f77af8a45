#include "shells/remote/http_client.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <tuple>
#include <utility>

#include "core/base/check.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/version.h"
#include "shells/platform/environment.h"
#include "shells/platform/files.h"

namespace understudy {
namespace {

constexpr long kConnectSeconds = 10;
// Node and uvicorn hang up after five seconds, and gunicorn after two. A request that crossed that
// would have an unknown outcome. libcurl rounds the idle time down, so this means "under two".
constexpr long kIdleConnectionSeconds = 1;
constexpr size_t kMostCookieJars = 8;
constexpr size_t kMostBodyWaiting = size_t{256} * 1024;
constexpr size_t kMostResponseHeaders = 256;
constexpr size_t kLargestBundle = size_t{16} << 20U;

// Where distributions keep their authorities. A static libcurl knows of none.
constexpr std::array kBundles{
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Alpine, Arch, NixOS
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, RHEL, Amazon Linux
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",  // SUSE
    "/etc/ssl/cert.pem",
};

std::string SystemBundle() {
  if (const char* known = Curl().version_info(CURLVERSION_NOW)->cainfo) return known;
  const auto* found =
      std::ranges::find_if(kBundles, [](const char* path) { return access(path, R_OK) == 0; });
  return found != kBundles.end() ? *found : "";
}

// Up to the first damaged one, as Node takes them. libcurl would refuse the system's too.
std::string_view SoundCertificatesIn(std::string_view text) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> input(
      BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  size_t sound = 0;
  while (X509* certificate = PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr)) {
    X509_free(certificate);
    sound = text.size() - BIO_ctrl_pending(input.get());
  }
  ERR_clear_error();
  return text.substr(0, sound);
}

}  // namespace

HttpClient::Trust HttpClient::FindTrust() {
  Trust trust{OwnVariable("SSL_CERT_FILE"), OwnVariable("SSL_CERT_DIR"), {}};
  if (trust.file.empty()) trust.file = SystemBundle();
  // As in Node, a file that cannot be read adds nothing.
  const std::string text =
      ReadSmallFile(OwnVariable("NODE_EXTRA_CA_CERTS"), kLargestBundle).value_or("");
  if (const std::string_view extra = text.empty() ? "" : SoundCertificatesIn(text); !extra.empty())
    trust.certificates = Cat(ReadSmallFile(trust.file, kLargestBundle).value_or(""), "\n", extra);
  return trust;
}

struct HttpClient::Socket {
  uv_poll_t poll;
  HttpClient* client;
  curl_socket_t descriptor;
};

HttpClient::HttpClient(Loop& loop)
    : loop_(loop),
      multi_(Curl().multi_init()),
      timer_(loop, [this] { Act(CURL_SOCKET_TIMEOUT, 0); }) {
  UNDERSTUDY_CHECK(multi_ != nullptr);
  Curl().multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, OnSocket);
  Curl().multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
  Curl().multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, OnTimeout);
  Curl().multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
}

HttpClient::~HttpClient() {
  Curl().multi_cleanup(multi_);
  for (const auto& [origin, jar] : cookie_jars_) Curl().share_cleanup(jar);
}

CURLSH* HttpClient::CookieJarOf(const std::string& origin) {
  if (const auto known = cookie_jars_.find(origin); known != cookie_jars_.end())
    return known->second;
  if (cookie_jars_.size() == kMostCookieJars) return nullptr;
  CURLSH* const jar = cookie_jars_[origin] = Curl().share_init();
  Curl().share_setopt(jar, CURLSHOPT_SHARE, CURL_LOCK_DATA_COOKIE);
  return jar;
}

void HttpClient::Bequeath(v1::HandOver& hand_over) const {
  for (const auto& [origin, jar] : cookie_jars_) {
    CURL* const easy = Curl().easy_init();
    Curl().easy_setopt(easy, CURLOPT_SHARE, jar);
    curl_slist* lines = nullptr;
    Curl().easy_getinfo(easy, CURLINFO_COOKIELIST, &lines);
    for (const curl_slist* line = lines; line != nullptr; line = line->next) {
      v1::HandOver::Cookie& cookie = *hand_over.add_cookies();
      cookie.set_origin(origin);
      cookie.set_line(line->data);
    }
    Curl().slist_free_all(lines);
    Curl().easy_cleanup(easy);
  }
}

void HttpClient::TakeOver(const v1::HandOver& hand_over) {
  for (const v1::HandOver::Cookie& cookie : hand_over.cookies()) {
    CURL* const easy = Curl().easy_init();
    Curl().easy_setopt(easy, CURLOPT_SHARE, CookieJarOf(cookie.origin()));
    Curl().easy_setopt(easy, CURLOPT_COOKIELIST, cookie.line().c_str());
    Curl().easy_cleanup(easy);
  }
}

bool HttpClient::Proceed() {
  if (!std::exchange(has_news_, false)) return false;
  Act(CURL_SOCKET_TIMEOUT, 0);
  return true;
}

int HttpClient::OnSocket(CURL*, curl_socket_t descriptor, int wanted, void* client, void* socket) {
  auto* self = static_cast<HttpClient*>(client);
  auto* watched = static_cast<Socket*>(socket);
  if (wanted == CURL_POLL_REMOVE) {
    if (watched != nullptr)
      uv_close(reinterpret_cast<uv_handle_t*>(&watched->poll),
               [](uv_handle_t* closed) { delete static_cast<Socket*>(closed->data); });
    return 0;
  }
  if (watched == nullptr) {
    auto fresh = std::make_unique<Socket>(Socket{{}, self, descriptor});
    if (uv_poll_init_socket(self->loop_.get(), &fresh->poll, descriptor) != 0) return -1;
    watched = fresh.release();
    watched->poll.data = watched;
    Curl().multi_assign(self->multi_, descriptor, watched);
  }
  const int events =
      (wanted != CURL_POLL_OUT ? UV_READABLE : 0) | (wanted != CURL_POLL_IN ? UV_WRITABLE : 0);
  uv_poll_start(&watched->poll, wanted == CURL_POLL_NONE ? 0 : events,
                [](uv_poll_t* poll, int status, int ready) {
                  const auto* each = static_cast<Socket*>(poll->data);
                  // After a failure, what has arrived is still to be read, and the read or write
                  // finds out why.
                  if (status < 0) ready = UV_READABLE | UV_WRITABLE;
                  each->client->Act(each->descriptor,
                                    ((ready & UV_READABLE) != 0 ? CURL_CSELECT_IN : 0) |
                                        ((ready & UV_WRITABLE) != 0 ? CURL_CSELECT_OUT : 0));
                  // libuv has stopped watching it.
                  if (status < 0 && !uv_is_closing(reinterpret_cast<uv_handle_t*>(poll)))
                    each->client->Act(each->descriptor, CURL_CSELECT_ERR);
                });
  return 0;
}

int HttpClient::OnTimeout(CURLM*, long milliseconds, void* client) {
  auto* self = static_cast<HttpClient*>(client);
  self->timer_.Set(milliseconds < 0 ? Deadline()
                                    : self->loop_.Now() + std::chrono::milliseconds(milliseconds));
  return 0;
}

void HttpClient::Act(curl_socket_t descriptor, int events) {
  int count = 0;
  Curl().multi_socket_action(multi_, descriptor, events, &count);
  while (const CURLMsg* message = Curl().multi_info_read(multi_, &count)) {
    char* transfer = nullptr;
    Curl().easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
    reinterpret_cast<Transfer*>(transfer)->result_ = message->data.result;
  }
}

Transfer::Transfer(HttpClient& client, HttpRequest request)
    : client_(client), request_body_(std::move(request.body)), easy_(Curl().easy_init()) {
  UNDERSTUDY_CHECK(easy_ != nullptr);
  const auto set = [this](CURLoption option, auto value) {
    Curl().easy_setopt(easy_, option, value);
  };
  for (const Header& header : request.headers) {
    // So that it shares one header with the server's own cookies.
    if (Lower(header.name) == "cookie") {
      set(CURLOPT_COOKIE, header.value.c_str());
      continue;
    }
    request_headers_ = Curl().slist_append(
        request_headers_,
        Cat(header.name, header.value.empty() ? ";" : ": ", header.value).c_str());
  }
  request_headers_ = Curl().slist_append(request_headers_, "Expect:");
  set(CURLOPT_URL, request.url.text.c_str());
  set(CURLOPT_HTTPHEADER, request_headers_);
  set(CURLOPT_USERAGENT, Cat("understudy/", kProductVersion).c_str());
  if (request.method == "POST") {
    set(CURLOPT_POSTFIELDS, request_body_.view().data());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_body_.size()));
  } else {
    set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  }
  // A proxy would read the credentials that plain HTTP may carry to loopback.
  if (request.url.is_loopback) set(CURLOPT_NOPROXY, "*");
  // libcurl alone reads only the lower case of this one.
  if (!request.url.is_secure && std::getenv("http_proxy") == nullptr)
    set(CURLOPT_PROXY, std::getenv("HTTP_PROXY"));
  const HttpClient::Trust& trust = client.trust_;
  curl_blob certificates{const_cast<char*>(trust.certificates.data()), trust.certificates.size(),
                         CURL_BLOB_NOCOPY};
  for (const auto& [file, folder, blob] :
       {std::tuple(CURLOPT_CAINFO, CURLOPT_CAPATH, CURLOPT_CAINFO_BLOB),
        std::tuple(CURLOPT_PROXY_CAINFO, CURLOPT_PROXY_CAPATH, CURLOPT_PROXY_CAINFO_BLOB)}) {
    if (!trust.file.empty()) set(file, trust.file.c_str());
    if (!trust.folder.empty()) set(folder, trust.folder.c_str());
    if (certificates.len > 0) set(blob, &certificates);
  }
  // Over HTTP/2 all requests would share one connection, and go on using it after it has silently
  // died. Nor does libcurl tell which of them a closing server has read.
  set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  set(CURLOPT_ACCEPT_ENCODING, "");
  set(CURLOPT_SHARE, client.CookieJarOf(request.url.origin));
  set(CURLOPT_COOKIEFILE, "");
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(request.limit.value_or(0s) / 1ms));
  set(CURLOPT_MAXAGE_CONN, kIdleConnectionSeconds);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_PRIVATE, this);
  set(CURLOPT_PREREQFUNCTION, BeforeSending);
  set(CURLOPT_PREREQDATA, this);
  set(CURLOPT_HEADERFUNCTION, OnHeader);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, OnBody);
  set(CURLOPT_WRITEDATA, this);
  if (Curl().multi_add_handle(client_.multi_, easy_) != CURLM_OK) result_ = CURLE_FAILED_INIT;
  client_.has_news_ = true;
}

Transfer::~Transfer() {
  Curl().multi_remove_handle(client_.multi_, easy_);
  Curl().easy_cleanup(easy_);
  Curl().slist_free_all(request_headers_);
}

// libcurl sends a request again if a connection that it has reused dies without a word. The server
// may have run it.
int Transfer::BeforeSending(void* self, char*, char*, int, int) {
  Transfer& transfer = *static_cast<Transfer*>(self);
  transfer.sent_at_ = transfer.client_.loop_.Now();
  return std::exchange(transfer.may_be_sent_, true) ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

size_t Transfer::OnHeader(char* data, size_t, size_t size, void* self) {
  Transfer& transfer = *static_cast<Transfer*>(self);
  const std::string_view line = Trim({data, size});
  if (transfer.status_ != 0) return size;
  if (line.empty()) {
    long status = 0;
    Curl().easy_getinfo(transfer.easy_, CURLINFO_RESPONSE_CODE, &status);
    if (status >= 200) transfer.status_ = static_cast<int>(status);
    transfer.answered_at_ = transfer.client_.loop_.Now();
  } else if (const size_t colon = line.find(':');
             colon != std::string_view::npos && transfer.headers_.size() < kMostResponseHeaders) {
    const std::string name = Lower(line.substr(0, colon));
    std::string& value = transfer.headers_[name];
    // A server may make several challenges.
    value = Cat(name == "www-authenticate" && !value.empty() ? value + ", " : "",
                Trim(line.substr(colon + 1)));
  }
  return size;
}

size_t Transfer::OnBody(char* data, size_t, size_t size, void* self) {
  Transfer& transfer = *static_cast<Transfer*>(self);
  transfer.paused_ = transfer.body_.size() >= kMostBodyWaiting;
  if (transfer.paused_) return CURL_WRITEFUNC_PAUSE;
  transfer.body_.append(data, size);
  return size;
}

std::string Transfer::HeaderValue(const std::string& name) const {
  const auto header = headers_.find(name);
  return header == headers_.end() ? "" : header->second;
}

std::optional<Url> Transfer::Redirection() const {
  char* target = nullptr;
  Curl().easy_getinfo(easy_, CURLINFO_REDIRECT_URL, &target);
  return target != nullptr ? Url::Parse(target) : std::nullopt;
}

std::string Transfer::TakeBody() {
  std::string body = std::exchange(body_, {});
  if (std::exchange(paused_, false)) {
    Curl().easy_pause(easy_, CURLPAUSE_CONT);
    client_.has_news_ = true;
  }
  return body.append(std::exchange(body_, {}));
}

std::string Transfer::Error() const {
  return result_ == CURLE_ABORTED_BY_CALLBACK || (result_ == CURLE_COULDNT_CONNECT && may_be_sent_)
             ? "the connection was closed"
             : Curl().easy_strerror(result_.value_or(CURLE_OK));
}

std::string Transfer::Remedy() const {
  switch (result_.value_or(CURLE_OK)) {
    case CURLE_COULDNT_RESOLVE_HOST:
      return "check the host's name, and the network";
    case CURLE_COULDNT_RESOLVE_PROXY:
      return "check https_proxy and its like";
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
      return "check that it is running, the URL's port, and whether this network needs https_proxy";
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      if (client_.trust_.empty())
        return "this system has no certificates; install ca-certificates, or name a file of them "
               "in SSL_CERT_FILE";
      if (result_ == CURLE_SSL_CACERT_BADFILE)
        return Cat("check ", client_.trust_.file,
                   ", or name another file of certificates in SSL_CERT_FILE");
      return "if its certificate is your company's, name the authority's file in "
             "NODE_EXTRA_CA_CERTS";
    case CURLE_SSL_CONNECT_ERROR:
      return "check that this port speaks HTTPS";
    default:
      return {};
  }
}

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
