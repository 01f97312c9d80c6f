#include "remote/postgres/pq_library.h"

#include "common/shared_library.h"

namespace tiercel::postgres {
namespace {

PqLibrary load() {
  const SharedLibrary library = SharedLibrary::require("libpq.so.5", "PostgreSQL");
  PqLibrary functions{};
#define TIERCEL_LOAD(name) library.require_function("PQ" #name, functions.name);
  TIERCEL_PQ_FUNCTIONS(TIERCEL_LOAD)
#undef TIERCEL_LOAD
  return functions;
}

}  // namespace

const PqLibrary& pq() {
  static const PqLibrary library = load();
  return library;
}

}  // namespace tiercel::postgres
