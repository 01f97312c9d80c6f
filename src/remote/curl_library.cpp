#include "remote/curl_library.h"

#include "common/error.h"
#include "common/shared_library.h"

namespace tiercel {
namespace {

CurlLibrary load() {
  const SharedLibrary library = SharedLibrary::require("libcurl.so.4", "URLs");
  CurlLibrary functions{};
#define TIERCEL_LOAD(name) library.require_function("curl_" #name, functions.name);
  TIERCEL_CURL_FUNCTIONS(TIERCEL_LOAD)
#undef TIERCEL_LOAD
  if (functions.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) throw Error(ErrorCode::kIo, "libcurl does not start");
  return functions;
}

}  // namespace

const CurlLibrary& curl() {
  static const CurlLibrary library = load();
  return library;
}

}  // namespace tiercel
