// What the GPU runtime costs on this machine: opening, allocating, launching, waiting, compiling, uploading and
// scanning.
#include <fmt/core.h>

#include <chrono>
#include <cstdlib>

#include "common/scheduler.h"
#include "common/system.h"
#include "gpu/accelerator.h"
#include "gpu/columns/column_cache.h"
#include "gpu/runtime/stream.h"
#include "storage/table.h"
#include "types/core/hash.h"

namespace tiercel::gpu {
namespace {

// Sums the products of four columns, of 1, 1, 2 and 4 bytes, where two conditions hold.
constexpr char kScan[] = R"(
#include "gpu/device/segment.h"
using namespace tiercel::gpu;
struct Arguments { const RowGroupView* groups; const SegmentView* columns[4]; UInt64* sum; UInt32 tiles, per_group; };
TIERCEL_KERNEL(nothing, 32, Arguments) {}

template <bool kInRuns, ColumnShape kExtra>
TIERCEL_INLINE void scan(const Arguments& arguments) {
  Int64 sum = 0;
  for (UInt32 next = block_index(); next < arguments.tiles; next += grid_blocks()) {
    const UInt32 group = next / arguments.per_group, tile = next % arguments.per_group;
    const UInt32 rows = rows_in_tile(arguments.groups[group], tile);
    if (rows == 0) continue;
    const ColumnTile<kPacked1 | kExtra> a(arguments.columns[0][group], tile), b(arguments.columns[1][group], tile);
    const ColumnTile<kPacked2 | kExtra> c(arguments.columns[2][group], tile);
    const ColumnTile<kPacked4 | kExtra> d(arguments.columns[3][group], tile);
    const UInt32 first = thread_index() * kRunRows;
    const auto run_a = a.load_run(first), run_b = b.load_run(first);
    const auto run_c = c.load_run(first);
    const auto run_d = d.load_run(first);
    TIERCEL_UNROLL
    for (UInt32 i = 0; i < kRunRows; ++i) {
      const UInt32 row = kInRuns ? first + i : i * 256 + thread_index();
      const auto read = [&](const auto& column, const auto& run) {
        return kInRuns ? column.template integer<Int32>(run, i) : column.template integer<Int32>(row);
      };
      const Int64 product = Int64{read(a, run_a)} * read(d, run_d);
      sum += (row < rows) & (read(b, run_b) < 24) & (read(c, run_c) > 400) ? product : 0;
    }
  }
  for (UInt32 bit = 1; bit < kWarpLanes; bit *= 2) sum += shuffle_xor(sum, bit);
  if (lane_index() == 0) atomic_add(arguments.sum, sum);
}
TIERCEL_KERNEL(in_runs, 256, Arguments) { scan<true, 0>(arguments); }
TIERCEL_KERNEL(row_by_row, 256, Arguments) { scan<false, 0>(arguments); }
TIERCEL_KERNEL(mixed_widths, 256, Arguments) { scan<false, kPacked1 | kPacked2 | kHasFrames>(arguments); }
)";

struct ScanArguments {
  DeviceAddress row_groups;
  DeviceAddress columns[4];
  DeviceAddress sum;
  std::uint32_t tiles;
  std::uint32_t tiles_per_row_group;
};

// Prints the mean, and with `bytes` the rate too.
template <typename Work>
void measure(std::string_view name, int runs, const Work& work, double bytes = 0) {
  const auto start = std::chrono::steady_clock::now();
  for (int run = 0; run < runs; ++run) work();
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / runs;
  fmt::print("{:<44}{:>11.4f} ms{}\n", name, seconds * 1e3,
             bytes != 0 ? fmt::format("{:>9.1f} GB/s", bytes / seconds / 1e9) : "");
  std::fflush(stdout);
}

TablePtr make_table(std::size_t row_group_count, MemoryPool& memory, Scheduler& scheduler) {
  const TableShape shape = {
      {{"a", TypeId::kBigInt}, {"b", TypeId::kBigInt}, {"c", TypeId::kBigInt}, {"d", TypeId::kBigInt}}, {0, 1, 2, 3}};
  const StorageContext context = {.memory = &memory};
  std::vector<RowGroupPtr> row_groups(row_group_count);
  scheduler.parallel_for(row_group_count, [&](std::size_t group, std::size_t) {
    Arena arena(memory);
    std::vector<std::vector<VectorPiece>> columns;
    for (const std::uint64_t limit : {11, 50, 2500, 10'000'000}) {
      auto* values = arena.allocate<std::int64_t>(kRowGroupRows);
      for (std::size_t row = 0; row < kRowGroupRows; ++row) {
        values[row] =
            static_cast<std::int64_t>((core::hash_word(group * kRowGroupRows + row + limit) >> 32) * limit >> 32);
      }
      columns.push_back({{flat_vector(values), kRowGroupRows}});
    }
    row_groups[group] = encode_row_group(shape.schema, columns, context);
  });
  return Table::create(shape, context)->append(std::move(row_groups));
}

void measure_compiler(Device& device) {
  int count = 0;
  const auto fresh_source = [&] {
    return fmt::format("{}TIERCEL_KERNEL(serial_{}, 32, Arguments) {{}}", kScan, ++count);
  };
  measure("compile three scans, the first time", 1, [&] { device.kernels().get(fresh_source()); });
  measure("compile three scans", 2, [&] { device.kernels().get(fresh_source()); });
  measure("compile eight such programs at once", 1, [&] {
    std::vector<std::string> sources;
    for (int i = 0; i < 8; ++i) device.kernels().find(sources.emplace_back(fresh_source()));
    for (const std::string& source : sources) device.kernels().get(source);
  });
}

void measure_calls(Device& device) {
  const ProgramPtr program = device.kernels().get(kScan);
  const Kernel& nothing = program->kernel("nothing");
  const auto launch_and_wait = [&](int launches) {
    Stream stream(device);
    for (int i = 0; i < launches; ++i) stream.launch(nothing, {1, 32}, ScanArguments{});
    stream.wait();
  };
  measure("the first stream, launch and wait", 1, [&] { launch_and_wait(1); });
  measure("a stream, a launch and a wait", 1000, [&] { launch_and_wait(1); });
  measure("a stream, ten launches and a wait", 300, [&] { launch_and_wait(10); });
  measure("resident_blocks", 1000, [&] { nothing.resident_blocks(32); });
  constexpr std::size_t kLarge = std::size_t{1} << 30;
  measure("allocate 1 GiB from the driver, and free it", 3, [&] {
    device.allocate(kLarge);
    device.release_unused();
  });
  const DeviceBuffer large = device.allocate(kLarge);
  Stream stream(device);
  measure("allocate, fill and read 8 bytes", 1000,
          [&] { stream.read<std::uint64_t>(stream.allocate_filled(8, 0).address()); });
  constexpr std::size_t kTransfer = std::size_t{64} << 20;
  PinnedBuffer pinned;
  measure("pin 64 MiB", 1, [&] { pinned = device.allocate_pinned(kTransfer); });
  std::vector<char> ordinary(kTransfer);
  const auto measure_queued = [&](std::string_view name, double bytes, const auto& queue) {
    measure(name, 5, [&] { queue(), stream.wait(); }, bytes);
  };
  measure_queued("fill 1 GiB", kLarge, [&] { stream.fill(large.address(), 0, kLarge); });
  measure_queued("upload, pinned", kTransfer, [&] { stream.upload_pinned(large.address(), pinned.data(), kTransfer); });
  measure_queued("download, pinned", kTransfer,
                 [&] { stream.download_pinned(pinned.data(), large.address(), kTransfer); });
  measure_queued("upload, ordinary memory", kTransfer,
                 [&] { stream.upload(large.address(), ordinary.data(), kTransfer); });
  measure_queued("download, ordinary memory", kTransfer,
                 [&] { stream.download(ordinary.data(), large.address(), kTransfer); });
}

void measure_columns(Device& device, ColumnCache& cache, std::size_t row_group_count) {
  Scheduler scheduler(available_cpu_count());
  const TablePtr table = make_table(row_group_count, device.host_memory(), scheduler);
  const std::size_t columns[] = {0, 1, 2, 3};
  const auto whole_table = [&](Scheduler* workers) {
    std::size_t position = 0;
    return cache.open(table->source())
        ->next_slice({columns, 0, workers}, position, [](std::size_t) { return true; }, [] {});
  };
  const auto bytes = static_cast<double>(cache.open(table->source())->size_bytes(columns));
  const auto evict = [&] {
    device.set_limit_bytes(0);
    device.set_limit_bytes(std::nullopt);
  };
  fmt::print("{} rows, {:.2f} GB\n", table->row_count(), bytes / 1e9);
  measure("upload columns, the first time", 1, [&] { whole_table(&scheduler); }, bytes);
  measure("evict and free them", 1, evict);
  measure("upload columns", 1, [&] { whole_table(&scheduler); }, bytes);
  evict();
  measure("upload columns on one thread", 1, [&] { whole_table(nullptr); }, bytes);
  measure("pin cached columns", 1000, [&] { whole_table(&scheduler); });

  const TableSlice slice = whole_table(&scheduler);
  const ProgramPtr program = device.kernels().get(kScan);
  for (const char* name : {"in_runs", "row_by_row", "mixed_widths"}) {
    const Kernel& kernel = program->kernel(name);
    std::uint64_t sum = 0;
    const auto scan = [&] {
      Stream stream(device);
      const DeviceBuffer total = stream.allocate_filled(sizeof(sum), 0);
      stream.launch(kernel, {kernel.resident_blocks(256), 256},
                    ScanArguments{slice.row_groups,
                                  {slice.columns[0], slice.columns[1], slice.columns[2], slice.columns[3]},
                                  total.address(),
                                  static_cast<std::uint32_t>(slice.row_group_count) * slice.tiles_per_row_group,
                                  slice.tiles_per_row_group});
      sum = stream.read<std::uint64_t>(total.address());
    };
    scan();
    measure(fmt::format("scan {}, {} registers", name, kernel.registers), 10, scan, bytes);
    fmt::print("  sum {}\n", sum);
  }
}

}  // namespace
}  // namespace tiercel::gpu

// The argument is the number of row groups.
int main(int argument_count, char** arguments) {
  using namespace tiercel::gpu;
  setenv("TIERCEL_KERNEL_CACHE", "", 1);
  tiercel::MemoryPool memory;
  Accelerator accelerator(memory);
  Device* device = nullptr;
  measure("open the device", 1, [&] { device = accelerator.device(); });
  fmt::print("{}\n", device != nullptr ? device->properties().name : accelerator.unavailable_reason());
  if (device == nullptr) return EXIT_FAILURE;
  measure_compiler(*device);
  measure_calls(*device);
  measure_columns(*device, accelerator.columns(), argument_count > 1 ? std::strtoul(arguments[1], nullptr, 10) : 4883);
}
