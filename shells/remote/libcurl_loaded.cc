#include <absl/status/statusor.h>
#include <dlfcn.h>

#include "core/base/text.h"
#include "shells/remote/libcurl.h"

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
#define UNDERSTUDY_FIND(name) find(curl.name, "curl_" #name);
  UNDERSTUDY_FOR_EACH_OF_LIBCURL(UNDERSTUDY_FIND)
#undef UNDERSTUDY_FIND
  if (!is_whole || curl.version_info(CURLVERSION_NOW)->version_num < kOldestLibcurl)
    return absl::FailedPreconditionError("--url needs libcurl 7.80 or later; upgrade it");
  return curl;
}

}  // namespace

const absl::StatusOr<Libcurl>& FindLibcurl() {
  static const absl::StatusOr<Libcurl> loaded = Load();
  return loaded;
}

}  // namespace understudy
