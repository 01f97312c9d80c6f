// libcurl, loaded on first use, so that a host that opens no URL does not need it.
#pragma once

#include <curl/curl.h>

namespace tiercel {

#define TIERCEL_CURL_FUNCTIONS(X) \
  X(global_init)                  \
  X(free)                         \
  X(easy_init)                    \
  X(easy_cleanup)                 \
  X(easy_setopt)                  \
  X(easy_getinfo)                 \
  X(easy_strerror)                \
  X(multi_init)                   \
  X(multi_cleanup)                \
  X(multi_add_handle)             \
  X(multi_remove_handle)          \
  X(multi_perform)                \
  X(multi_poll)                   \
  X(multi_info_read)              \
  X(multi_setopt)                 \
  X(slist_append)                 \
  X(slist_free_all)               \
  X(url)                          \
  X(url_cleanup)                  \
  X(url_set)                      \
  X(url_get)

struct CurlLibrary {
#define TIERCEL_DECLARE(name) decltype(&::curl_##name) name;
  TIERCEL_CURL_FUNCTIONS(TIERCEL_DECLARE)
#undef TIERCEL_DECLARE
};

// Throws kUnsupported if it is not installed.
const CurlLibrary& curl();

}  // namespace tiercel
