#include "gpu/operators/run.h"

#include <algorithm>

namespace tiercel::gpu {

const std::string& fixed_kernels_source() {
  static const std::string kSource = "#include \"gpu/device/fixed_kernels.h\"\n";
  return kSource;
}

Run::Run(QueryContext& query, const ColumnTable& columns, Device& device, const TestKnobs& knobs)
    : query_(query),
      knobs_(knobs),
      fixed_kernels_(device.kernels().get(fixed_kernels_source())),
      stream_(device),
      uploader_(stream_, {columns, query.memory, query.optimizations}),
      rows_read_(allocate_zeroed<UInt64>(1)) {}

std::uint32_t Run::blocks_for(const Kernel& kernel, std::uint64_t item_count) {
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(divide_rounding_up(item_count, kBlockThreads), kernel.resident_blocks(kBlockThreads)));
}

void Run::prefix_sum(UInt64* values, std::uint64_t count, bool ranks_bits) {
  constexpr std::uint64_t kChunkSize = 2048;
  constexpr std::uint64_t kChunksPerBlock = kBlockThreads / 32;
  const std::uint64_t chunk_count = divide_rounding_up(count, kChunkSize);
  const LaunchShape shape = {static_cast<std::uint32_t>(divide_rounding_up(chunk_count, kChunksPerBlock)),
                             kBlockThreads};
  PrefixSumArguments arguments = {.values = values, .count = count, .chunk_size = kChunkSize, .ranks_bits = ranks_bits};
  DeviceBuffer chunk_sums;
  if (chunk_count > 1) {
    chunk_sums = device().allocate(chunk_count * sizeof(UInt64));
    arguments.chunk_sums = chunk_sums.as<UInt64>();
    stream_.launch(fixed_kernel("sum_chunks"), shape, arguments);
    prefix_sum(arguments.chunk_sums, chunk_count);
  }
  stream_.launch(fixed_kernel("scan_chunks"), shape, arguments);
}

}  // namespace tiercel::gpu
