// libcurl's functions. An ordinary build loads the system's when it is first needed, since it and
// its thirty libraries would slow every start. A static build has its own.
#pragma once

#include <absl/status/statusor.h>
#include <curl/curl.h>

#define UNDERSTUDY_FOR_EACH_OF_LIBCURL(APPLY) \
  APPLY(easy_cleanup)                         \
  APPLY(easy_getinfo)                         \
  APPLY(easy_init)                            \
  APPLY(easy_pause)                           \
  APPLY(easy_setopt)                          \
  APPLY(easy_strerror)                        \
  APPLY(free)                                 \
  APPLY(getdate)                              \
  APPLY(multi_add_handle)                     \
  APPLY(multi_assign)                         \
  APPLY(multi_cleanup)                        \
  APPLY(multi_info_read)                      \
  APPLY(multi_init)                           \
  APPLY(multi_remove_handle)                  \
  APPLY(multi_setopt)                         \
  APPLY(multi_socket_action)                  \
  APPLY(share_cleanup)                        \
  APPLY(share_init)                           \
  APPLY(share_setopt)                         \
  APPLY(slist_append)                         \
  APPLY(slist_free_all)                       \
  APPLY(url)                                  \
  APPLY(url_cleanup)                          \
  APPLY(url_get)                              \
  APPLY(url_set)                              \
  APPLY(version_info)

namespace understudy {

struct Libcurl {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a member's name.
#define UNDERSTUDY_DECLARE(name) decltype(&curl_##name) name;
  UNDERSTUDY_FOR_EACH_OF_LIBCURL(UNDERSTUDY_DECLARE)
#undef UNDERSTUDY_DECLARE
};

const absl::StatusOr<Libcurl>& FindLibcurl();

inline absl::Status LoadLibcurl() { return FindLibcurl().status(); }

// Requires that LoadLibcurl() has succeeded.
inline const Libcurl& Curl() { return FindLibcurl().value(); }

}  // namespace understudy
