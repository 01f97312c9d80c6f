#include "gpu/operators/test_knobs.h"

#include <charconv>

#include "common/shared_library.h"

namespace tiercel::gpu {
namespace {

std::uint64_t number_from(const char* variable, std::uint64_t otherwise) {
  const std::string text = environment_variable(variable).value_or("");
  std::from_chars(text.data(), text.data() + text.size(), otherwise);
  return otherwise;
}

}  // namespace

TestKnobs TestKnobs::from_environment() {
  TestKnobs knobs = {number_from("TIERCEL_GPU_DEFER_PERIOD", 0), number_from("TIERCEL_GPU_WINDOW_ROWS", 0)};
  if (const std::uint64_t bits = number_from("TIERCEL_GPU_HASH_BITS", 64); bits < 64) {
    knobs.hash_mask = (std::uint64_t{1} << bits) - 1;
  }
  return knobs;
}

}  // namespace tiercel::gpu
