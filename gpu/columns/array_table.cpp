#include "gpu/columns/array_table.h"

#include <map>

#include "formats/files/file_set_source.h"
#include "formats/source_support.h"
#include "gpu/columns/array_upload.h"
#include "gpu/columns/descriptors.h"

namespace tiercel::gpu {
namespace {

// Each is a descriptor while its slice is read.
constexpr std::size_t kMaxOpenFiles = 32;
constexpr std::uint64_t kGuessedTextBytes = 32;

const ArraySource& arrays_of(const OpenedFile& file) { return static_cast<const ArraySource&>(*file.source); }

std::vector<std::size_t> positions_in(const OpenedFile& file, std::span<const std::size_t> columns) {
  std::vector<std::size_t> positions;
  for (const std::size_t column : columns) positions.push_back(file.positions[column].value());
  return positions;
}

// The readers last as long as a slice is being made, so that a large compressed batch is expanded once for it.
struct FileInUse {
  std::vector<std::size_t> positions;
  std::unique_ptr<DeviceFile> file;
  std::unique_ptr<SourceScan> scan;
  std::vector<std::unique_ptr<MorselReader>> readers;  // One for each worker.
};

class ArrayTable final : public DeviceTable {
 public:
  ArrayTable(Device& device, std::shared_ptr<const TableSource> source, std::vector<OpenedFile> files, bool reads_files)
      : device_(device), source_(std::move(source)), files_(std::move(files)), reads_files_(reads_files) {
    for (const OpenedFile& file : files_) morsels_.add_part(arrays_of(file).morsel_count());
  }

  std::size_t row_group_count() const override { return morsels_.morsel_count(); }
  bool has_deleted_rows() const override { return false; }
  bool can_read(std::size_t column) const override {
    return std::ranges::all_of(files_, [&](const OpenedFile& file) {
      const std::optional<std::size_t> position = file.positions[column];
      return position && arrays_of(file).can_read(*position);
    });
  }
  // Each record batch may be read as it is, or be decoded into any encoding.
  ColumnShape shape(std::size_t /*column*/, Scheduler* /*scheduler*/) const override {
    return kAnyShape & ~kHasCodeMaps;
  }

  std::uint64_t size_bytes(std::span<const std::size_t> columns) const override {
    return source_->exact_row_count().value_or(0) * row_bytes(columns);
  }
  std::uint64_t missing_bytes(std::span<const std::size_t> columns) const override { return size_bytes(columns); }
  // The first morsel stands for all. A small one costs as much in launches and waits as decoding many values does.
  double decoded_value_count(std::span<const std::size_t> columns) const override {
    constexpr double kValuesPerMorsel = 10'000;
    if (row_group_count() == 0) return 0;
    const OpenedFile& file = files_[morsels_.locate(0).part];
    const auto decoded_columns = std::ranges::count_if(
        arrays_of(file).locate(0, positions_in(file, columns)),
        [&](const std::optional<StoredRows>& rows) { return !reads_files_ || !rows || needs_decoding(*rows->format); });
    return source_->estimated_row_count() * static_cast<double>(decoded_columns) +
           static_cast<double>(row_group_count()) * kValuesPerMorsel;
  }
  bool reads_files(std::span<const std::size_t> /*columns*/) const override { return true; }
  bool fits(const SliceRequest& /*request*/) const override { return false; }
  void prefetch(std::span<const std::size_t> /*columns*/) const override {}

  // Arrow has no bounds to prune by.
  TableSlice next_slice(const SliceRequest& request, std::size_t& position, FunctionRef<bool(std::size_t)> /*wanted*/,
                        FunctionRef<void()> check_interrupt) const override {
    const Workers workers = {request.scheduler, check_interrupt};
    const std::vector<RowGroupRows> row_groups = choose_row_groups(request, position);
    TableSlice slice = slice_of(describe_row_groups(device_, row_groups, BufferUse::kWorking));
    for (const std::vector<DeviceSegment>& segments : load(request.columns, row_groups, workers, slice.files)) {
      add_column(slice, describe_column(device_, {}, segments, nullptr, BufferUse::kWorking, workers));
    }
    slice.uploaded_bytes = slice.files.direct_bytes + slice.files.staged_bytes + slice.files.decoded_bytes;
    position += row_groups.size();
    return slice;
  }

 private:
  std::uint64_t row_bytes(std::span<const std::size_t> columns) const {
    std::uint64_t bytes = 0;
    for (const std::size_t column : columns) {
      const Type& type = source_->schema()[column].type;
      bytes += type.is_string() ? kGuessedTextBytes : lane_bytes(type.full_lane());
    }
    return bytes;
  }

  std::vector<RowGroupRows> choose_row_groups(const SliceRequest& request, std::size_t first) const {
    const std::uint64_t max_rows = max_slice_bytes(device_, request) / (row_bytes(request.columns) + 1);
    const std::size_t first_file = morsels_.locate(first).part;
    std::vector<RowGroupRows> chosen;
    std::uint64_t rows = 0;
    for (std::size_t number = first; number < row_group_count(); ++number) {
      const auto [file, morsel] = morsels_.locate(number);
      const std::size_t row_count = arrays_of(files_[file]).morsel_row_count(morsel);
      rows += tiles_in(row_count) * kTileRows;
      if (!chosen.empty() && (rows > max_rows || file - first_file >= kMaxOpenFiles)) break;
      chosen.push_back({.number = number, .row_count = row_count});
    }
    return chosen;
  }

  void start_using(const OpenedFile& file, std::span<const std::size_t> columns, std::size_t worker_count,
                   FileInUse& use) const {
    use.positions = positions_in(file, columns);
    if (reads_files_) use.file = std::make_unique<DeviceFile>(device_, arrays_of(file).file());
    use.scan = file.source->scan({.columns = use.positions, .memory = &device_.host_memory()});
    use.readers.resize(worker_count);
  }

  // For each column, a segment for each row group.
  std::vector<std::vector<DeviceSegment>> load(std::span<const std::size_t> columns,
                                               std::span<const RowGroupRows> row_groups, const Workers& workers,
                                               FileTraffic& traffic) const {
    if (columns.empty()) return {};
    std::map<std::size_t, FileInUse> in_use;
    for (const RowGroupRows& row_group : row_groups) {
      const std::size_t file = morsels_.locate(row_group.number).part;
      if (const auto [entry, is_new] = in_use.try_emplace(file); is_new) {
        start_using(files_[file], columns, workers.count(), entry->second);
      }
    }
    std::vector segments(columns.size(), std::vector<DeviceSegment>(row_groups.size()));
    std::vector<std::optional<FileWorker>> own(workers.count());
    workers.for_each(row_groups.size(), [&](std::size_t task, std::size_t worker) {
      if (!own[worker]) own[worker].emplace(device_);
      const auto [file, morsel] = morsels_.locate(row_groups[task].number);
      FileInUse& use = in_use.at(file);
      if (!use.readers[worker]) use.readers[worker] = use.scan->make_reader();
      const std::vector<DeviceSegment> uploaded = upload_arrays(
          *own[worker], {arrays_of(files_[file]), use.file.get(), *use.readers[worker], morsel, use.positions});
      for (std::size_t i = 0; i < columns.size(); ++i) segments[i][task] = uploaded[i];
    });
    for (const std::optional<FileWorker>& worker : own) {
      if (worker) traffic.add(worker->traffic);
    }
    return segments;
  }

  Device& device_;
  std::shared_ptr<const TableSource> source_;
  std::vector<OpenedFile> files_;
  bool reads_files_;
  MorselMap morsels_;
};

}  // namespace

std::shared_ptr<const DeviceTable> open_array_table(Device& device, const std::shared_ptr<const TableSource>& source,
                                                    bool reads_files) {
  std::vector<OpenedFile> files = opened_files(*source);
  const auto is_local_arrow = [](const OpenedFile& file) {
    const auto* arrays = dynamic_cast<const ArraySource*>(file.source);
    return arrays != nullptr && !arrays->file()->is_remote();
  };
  if (files.empty() || !std::ranges::all_of(files, is_local_arrow)) return nullptr;
  return std::make_shared<ArrayTable>(device, source, std::move(files), reads_files);
}

}  // namespace tiercel::gpu
