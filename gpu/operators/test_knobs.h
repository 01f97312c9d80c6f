// Environment variables that make rare paths common, for tests. An answer never depends on them.
#pragma once

#include <cstdint>

namespace tiercel::gpu {

struct TestKnobs {
  std::uint64_t defer_period = 0;  // TIERCEL_GPU_DEFER_PERIOD=n defers every n-th row.
  std::uint64_t window_rows = 0;   // TIERCEL_GPU_WINDOW_ROWS=n shrinks windows and new group tables to n rows.
  std::uint64_t hash_mask = ~std::uint64_t{0};  // TIERCEL_GPU_HASH_BITS=n keeps n bits of every hash.

  static TestKnobs from_environment();
};

}  // namespace tiercel::gpu
