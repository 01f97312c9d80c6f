// libFuzzer's entry into the target that TIERCEL_FUZZ_TARGET names. An exception ends the process, as a finding.
#include <cstdint>
#include <cstdlib>

#include "targets.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const char* const kName = std::getenv("TIERCEL_FUZZ_TARGET");
  tiercel::fuzz::find_target(kName != nullptr ? kName : "sql").run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
