// What one thread needs to bring columns from files to the device.
#pragma once

#include <algorithm>
#include <bit>

#include "gpu/columns/segment_upload.h"
#include "gpu/device/file_arguments.h"
#include "gpu/runtime/file_reader.h"

namespace tiercel::gpu {

// Of the kernels that check and expand them.
inline const std::string kFileKernelsSource =
    "#include \"gpu/device/array_kernels.h\"\n#include \"gpu/device/segment_kernels.h\"\n";

struct FileWorker {
  static constexpr std::uint32_t kBlockThreads = 32;

  explicit FileWorker(Device& device) : kernels(device.kernels().get(kFileKernelsSource)), stream(device) {}

  // Runs a kernel that takes a block for each tile of each task, and waits. Returns whether it found all sound.
  template <typename Arguments, typename Task>
  bool check_tiles(const std::string& name, const std::vector<Task>& tasks) {
    std::uint32_t tiles = 0;
    for (const Task& task : tasks) tiles = std::max(tiles, static_cast<std::uint32_t>(tiles_in(task.row_count)));
    const DeviceBuffer uploaded = stream.allocate_copy(tasks.data(), tasks.size() * sizeof(Task));
    const DeviceBuffer verdict = stream.allocate_filled(sizeof(Verdict), 0);
    stream.launch(kernels->kernel(name), {static_cast<std::uint32_t>(tasks.size()) * tiles, kBlockThreads},
                  Arguments{uploaded.as<Task>(), tiles, verdict.as<Verdict>()});
    return stream.read<Verdict>(verdict.address()) == Verdict::kSound;
  }

  ProgramPtr kernels;
  Stream stream;
  FileTraffic traffic;
  FileReader reader{stream, traffic};
};

// Gives the parts of segments their places in a batch. None is at 0, and each has room for whole tiles.
class PartPlanner {
 public:
  std::uint64_t size_bytes() const { return size_bytes_; }

  std::uint64_t add(std::uint64_t bytes) {
    return std::exchange(size_bytes_, size_bytes_ + (bytes + kSimdPadding + kUnit - 1) / kUnit * kUnit);
  }
  void add_validity(SegmentParts& parts) {
    parts.validity = add(tiles_in(parts.row_count) * kTileRows / 8);
    parts.shape |= kHasNulls;
  }
  void add_plain(SegmentParts& parts, std::size_t width) {
    parts.values = add(tiles_in(parts.row_count) * kTileRows * width);
    parts.shape |= kHasPlain;
  }
  void add_packed(SegmentParts& parts, std::size_t width) {
    parts.values = add(tiles_in(parts.row_count) * kTileRows * width);
    parts.tiles = add(tiles_in(parts.row_count) * sizeof(TileBounds));
    parts.width_shift = static_cast<std::uint32_t>(std::countr_zero(width));
    parts.shape |= kPacked1 << parts.width_shift;
  }
  void add_text(SegmentParts& parts, std::size_t string_count, std::size_t bytes) {
    parts.text = add(bytes);
    parts.text_offsets = add((string_count + 1) * sizeof(std::uint32_t));
  }

 private:
  static constexpr std::uint64_t kUnit = 128;

  std::uint64_t size_bytes_ = kUnit;
};

}  // namespace tiercel::gpu
