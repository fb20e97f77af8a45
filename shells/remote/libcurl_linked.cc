#include "shells/remote/libcurl.h"

namespace understudy {

const absl::StatusOr<Libcurl>& FindLibcurl() {
#define UNDERSTUDY_ADDRESS(name) &curl_##name,
  static const absl::StatusOr<Libcurl> linked =
      Libcurl{UNDERSTUDY_FOR_EACH_OF_LIBCURL(UNDERSTUDY_ADDRESS)};
#undef UNDERSTUDY_ADDRESS
  return linked;
}

}  // namespace understudy
