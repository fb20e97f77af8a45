#include "shells/remote/libcurl.h"

#include <absl/status/statusor.h>
#include <dlfcn.h>

#include "core/base/text.h"

namespace understudy {
namespace {

// The first with CURLOPT_PREREQFUNCTION, without which a request could go twice.
constexpr unsigned kOldestLibcurl = CURL_VERSION_BITS(7, 80, 0);

absl::StatusOr<Libcurl> Load() {
  void* const library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr)
    return absl::FailedPreconditionError(
        Cat("--url needs libcurl: ", dlerror(),
            "; install it, on Debian with: apt-get install libcurl4"));
  Libcurl curl{};
  bool is_whole = true;
  const auto find = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    is_whole = is_whole && function != nullptr;
  };
  find(curl.easy_cleanup, "curl_easy_cleanup");
  find(curl.easy_getinfo, "curl_easy_getinfo");
  find(curl.easy_init, "curl_easy_init");
  find(curl.easy_pause, "curl_easy_pause");
  find(curl.easy_setopt, "curl_easy_setopt");
  find(curl.easy_strerror, "curl_easy_strerror");
  find(curl.free, "curl_free");
  find(curl.getdate, "curl_getdate");
  find(curl.multi_add_handle, "curl_multi_add_handle");
  find(curl.multi_assign, "curl_multi_assign");
  find(curl.multi_cleanup, "curl_multi_cleanup");
  find(curl.multi_info_read, "curl_multi_info_read");
  find(curl.multi_init, "curl_multi_init");
  find(curl.multi_remove_handle, "curl_multi_remove_handle");
  find(curl.multi_setopt, "curl_multi_setopt");
  find(curl.multi_socket_action, "curl_multi_socket_action");
  find(curl.share_cleanup, "curl_share_cleanup");
  find(curl.share_init, "curl_share_init");
  find(curl.share_setopt, "curl_share_setopt");
  find(curl.slist_append, "curl_slist_append");
  find(curl.slist_free_all, "curl_slist_free_all");
  find(curl.url, "curl_url");
  find(curl.url_cleanup, "curl_url_cleanup");
  find(curl.url_get, "curl_url_get");
  find(curl.url_set, "curl_url_set");
  find(curl.version_info, "curl_version_info");
  if (!is_whole || curl.version_info(CURLVERSION_NOW)->version_num < kOldestLibcurl)
    return absl::FailedPreconditionError("--url needs libcurl 7.80 or later; upgrade it");
  return curl;
}

const absl::StatusOr<Libcurl>& Loaded() {
  static const absl::StatusOr<Libcurl> loaded = Load();
  return loaded;
}

}  // namespace

absl::Status LoadLibcurl() { return Loaded().status(); }

const Libcurl& Curl() { return Loaded().value(); }

}  // namespace understudy
