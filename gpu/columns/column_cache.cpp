#include "gpu/columns/column_cache.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <set>

#include "gpu/columns/array_table.h"
#include "gpu/columns/file_worker.h"
#include "gpu/columns/resident_columns.h"
#include "gpu/columns/segment_expansion.h"
#include "gpu/runtime/background_work.h"
#include "gpu/runtime/libraries.h"

namespace tiercel::gpu {

// Uploads one column at a time. A waiting upload keeps no table alive.
class Prefetcher {
 public:
  explicit Prefetcher(ResidentColumns& resident) : resident_(resident) {}
  ~Prefetcher() { stop(); }

  void request(const std::shared_ptr<const StoredTableSource>& source, std::size_t column, bool reads_files);
  bool has_tried_cufile();
  void stop() {
    ++generation_;
    const std::scoped_lock stopped(running_);
  }

 private:
  void run(const std::weak_ptr<const StoredTableSource>& source, std::size_t column, bool reads_files,
           std::uint64_t generation);

  ResidentColumns& resident_;
  std::atomic<std::uint64_t> generation_ = 0;
  std::atomic<bool> wants_cufile_ = false;
  std::atomic<bool> has_tried_cufile_ = false;
  std::mutex running_;
  std::mutex mutex_;
  std::set<ColumnKey> waiting_;  // Guarded by mutex_.
  BackgroundWork thread_{1};
};

namespace {

constexpr auto kNeverInterrupted = [] {};

class CachedTable final : public DeviceTable {
 public:
  CachedTable(ResidentColumns& resident, Prefetcher& prefetcher, std::shared_ptr<const StoredTableSource> source,
              bool reads_files)
      : resident_(resident), prefetcher_(prefetcher), source_(std::move(source)), reads_files_(reads_files) {}

  std::size_t row_group_count() const override { return source_->row_group_count(); }
  bool can_read(std::size_t column) const override { return column + 1 < source_->schema().size(); }

  bool has_deleted_rows() const override {
    return noted(ColumnKey::kRowGroups, &ColumnNotes::has_deleted_rows, [&] {
      return std::ranges::any_of(all_row_groups(),
                                 [&](std::size_t group) { return source_->visible_rows(group) != nullptr; });
    });
  }

  ColumnShape shape(std::size_t column, Scheduler* scheduler) const override {
    return noted(column, &ColumnNotes::shape, [&] {
      const std::vector<StoredSegmentPtr> stored = segments_of(column, all_row_groups());
      const std::vector<DeviceSegment> cached = resident_.find_segments(stored);
      const auto dictionary = source_->statistics(column).facts.dictionary;
      std::atomic<ColumnShape> shape = 0;
      Workers{scheduler, kNeverInterrupted}.for_each(stored.size(), [&](std::size_t i, std::size_t) {
        if (!cached[i].batch && reads_files_ && may_expand(*stored[i])) {
          shape |= widest_shape(*stored[i]);
          return;
        }
        shape |= shape_in_column(cached[i].batch ? cached[i].member().parts : find_parts(*stored[i]->pin()),
                                 dictionary.get());
      });
      return shape.load();
    });
  }

  std::uint64_t size_bytes(std::span<const std::size_t> columns) const override {
    std::uint64_t bytes = 0;
    for (const std::size_t column : columns) bytes += column_bytes(column);
    return bytes;
  }

  std::uint64_t missing_bytes(std::span<const std::size_t> columns) const override {
    std::uint64_t bytes = 0;
    for (const std::size_t column : columns) {
      if (resident_.contains(key(column))) continue;
      const std::vector<StoredSegmentPtr> stored = segments_of(column, all_row_groups());
      const std::vector<DeviceSegment> cached = resident_.find_segments(stored);
      for (std::size_t i = 0; i < stored.size(); ++i) bytes += cached[i].batch ? 0 : stored[i]->size_bytes();
    }
    return bytes;
  }

  bool reads_files(std::span<const std::size_t> columns) const override {
    return reads_files_ && std::ranges::any_of(columns, [&](std::size_t column) {
             return !resident_.contains(key(column)) &&
                    std::ranges::any_of(segments_of(column, all_row_groups()),
                                        [](const StoredSegmentPtr& segment) { return may_expand(*segment); });
           });
  }

  bool fits(const SliceRequest& request) const override {
    std::uint64_t bytes = 0;
    for (const std::size_t column : request.columns) {
      if (!resident_.is_pinned(key(column))) bytes += column_bytes(column);
    }
    const std::uint64_t available = resident_.device().available_bytes();
    // The margin is for descriptors, and for the ends of slabs.
    return request.working_bytes <= available && bytes + bytes / 16 <= available - request.working_bytes;
  }

  TableSlice next_slice(const SliceRequest& request, std::size_t& position, FunctionRef<bool(std::size_t)> wanted,
                        FunctionRef<void()> check_interrupt) const override {
    const Workers workers = {request.scheduler, check_interrupt};
    if (position == 0 && fits(request)) {
      try {
        TableSlice slice = cached_slice(request.columns, workers);
        position = row_group_count();
        return slice;
      } catch (const DeviceError& error) {
        if (error.failure() != DeviceFailure::kOutOfMemory) throw;
      }
    }
    std::size_t end = position;
    TableSlice slice = streamed_slice(request.columns, choose_row_groups(request, end, wanted), workers);
    position = end;
    return slice;
  }

  void prefetch(std::span<const std::size_t> columns) const override {
    if (!fits({columns})) return;
    for (const std::size_t column : columns) {
      if (!resident_.contains(key(column))) prefetcher_.request(source_, column, reads_files_);
    }
  }

  TableSlice cached_slice(std::span<const std::size_t> columns, const Workers& workers) const {
    // What is there is pinned first, so that the rest does not evict it.
    std::vector<DescriptorsPtr> found;
    for (const std::size_t column : columns) found.push_back(resident_.pin(key(column)));
    DescriptorsPtr row_groups = resident_.pin(key(ColumnKey::kRowGroups));
    if (!row_groups) {
      row_groups = resident_.add_column(source_, ColumnKey::kRowGroups, describe(all_row_groups(), BufferUse::kCached));
    }
    TableSlice slice = slice_of(row_groups);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!found[i]) {
        found[i] = resident_.add_column(source_, columns[i],
                                        load(columns[i], all_row_groups(), BufferUse::kCached, workers, slice));
      }
      add_column(slice, found[i]);
    }
    return slice;
  }

 private:
  ColumnKey key(std::size_t column) const { return {source_->version_id(), column}; }

  template <typename T, typename Find>
  T noted(std::size_t column, std::optional<T> ColumnNotes::* field, const Find& find) const {
    ColumnNotes notes = resident_.notes(key(column));
    if (!(notes.*field)) {
      notes.*field = find();
      resident_.add_notes(source_, column, notes);
    }
    return *(notes.*field);
  }

  std::vector<std::size_t> all_row_groups() const {
    std::vector<std::size_t> row_groups(row_group_count());
    std::iota(row_groups.begin(), row_groups.end(), 0);
    return row_groups;
  }

  std::vector<StoredSegmentPtr> segments_of(std::size_t column, std::span<const std::size_t> row_groups) const {
    std::vector<StoredSegmentPtr> segments;
    for (const std::size_t row_group : row_groups) segments.push_back(source_->segment(row_group, column));
    return segments;
  }

  std::uint64_t column_bytes(std::size_t column) const {
    return noted(column, &ColumnNotes::size_bytes, [&] {
      std::uint64_t bytes = 0;
      for (const StoredSegmentPtr& segment : segments_of(column, all_row_groups())) bytes += segment->size_bytes();
      return bytes;
    });
  }

  DescriptorsPtr describe(std::span<const std::size_t> row_groups, BufferUse use) const {
    std::vector<RowGroupRows> rows;
    for (const std::size_t number : row_groups) {
      rows.push_back({number, source_->stored_row_count(number), source_->visible_rows(number)});
    }
    return describe_row_groups(resident_.device(), rows, use);
  }

  // Offers `bring` those that are not on the device yet.
  void fill_gaps(std::span<const StoredSegmentPtr> stored, std::span<DeviceSegment> segments, BufferUse use,
                 FunctionRef<std::vector<DeviceSegment>(std::span<const StoredSegmentPtr>)> bring) const {
    std::vector<StoredSegmentPtr> missing;
    for (std::size_t i = 0; i < stored.size(); ++i) {
      if (!segments[i].batch) missing.push_back(stored[i]);
    }
    const std::vector<DeviceSegment> brought = bring(missing);
    if (use == BufferUse::kCached) resident_.add_segments(brought);
    auto next = brought.begin();
    for (DeviceSegment& segment : segments) {
      if (!segment.batch) segment = *next++;
    }
  }

  // Uploads the segments that the cache lacks, and counts them in the slice.
  DescriptorsPtr load(std::size_t column, std::span<const std::size_t> row_groups, BufferUse use,
                      const Workers& workers, TableSlice& slice) const {
    const std::vector<StoredSegmentPtr> stored = segments_of(column, row_groups);
    std::vector<DeviceSegment> segments = resident_.find_segments(stored);
    if (reads_files_) {
      FileTraffic traffic;
      fill_gaps(stored, segments, use, [&](std::span<const StoredSegmentPtr> missing) {
        return expand_segments(resident_.device(), missing, use, workers, traffic);
      });
      slice.uploaded_bytes += traffic.direct_bytes + traffic.staged_bytes;
      slice.files.add(traffic);
    }
    fill_gaps(stored, segments, use, [&](std::span<const StoredSegmentPtr> missing) {
      for (const StoredSegmentPtr& segment : missing) {
        slice.uploaded_bytes += segment->size_bytes();
        if (segment->is_written()) slice.files.decoded_bytes += segment->size_bytes();
      }
      return upload_segments(resident_.device(), missing, use, workers);
    });
    const auto dictionary = source_->statistics(column).facts.dictionary;
    return describe_column(resident_.device(), stored, segments, dictionary.get(), use, workers);
  }

  // At least one, unless no more are wanted.
  std::vector<std::size_t> choose_row_groups(const SliceRequest& request, std::size_t& position,
                                             FunctionRef<bool(std::size_t)> wanted) const {
    const std::uint64_t max_bytes = max_slice_bytes(resident_.device(), request);
    std::vector<std::size_t> chosen;
    for (std::uint64_t bytes = 0; position < row_group_count(); ++position) {
      if (!wanted(position)) continue;
      for (const std::size_t column : request.columns) bytes += source_->segment(position, column)->size_bytes();
      if (bytes > max_bytes && !chosen.empty()) break;
      chosen.push_back(position);
    }
    return chosen;
  }

  TableSlice streamed_slice(std::span<const std::size_t> columns, std::span<const std::size_t> row_groups,
                            const Workers& workers) const {
    TableSlice slice = slice_of(describe(row_groups, BufferUse::kWorking));
    for (const std::size_t column : columns)
      add_column(slice, load(column, row_groups, BufferUse::kWorking, workers, slice));
    return slice;
  }

  ResidentColumns& resident_;
  Prefetcher& prefetcher_;
  std::shared_ptr<const StoredTableSource> source_;
  bool reads_files_;
};

}  // namespace

void Prefetcher::request(const std::shared_ptr<const StoredTableSource>& source, std::size_t column, bool reads_files) {
  const ColumnKey key = {source->version_id(), column};
  const std::scoped_lock lock(mutex_);
  if (!waiting_.insert(key).second) return;
  thread_.submit([this, key, reads_files, weak = std::weak_ptr(source), generation = generation_.load()] {
    {
      const std::scoped_lock begun(mutex_);
      waiting_.erase(key);
    }
    run(weak, key.column, reads_files, generation);
  });
}

bool Prefetcher::has_tried_cufile() {
  if (wants_cufile_.exchange(true)) return has_tried_cufile_;
  thread_.submit([this] {
    try {
      load_cufile(resident_.device().context());
    } catch (const DeviceError&) {
      // Each read gives the reason.
    }
    has_tried_cufile_ = true;
  });
  return false;
}

void Prefetcher::run(const std::weak_ptr<const StoredTableSource>& source, std::size_t column, bool reads_files,
                     std::uint64_t generation) {
  const std::scoped_lock running(running_);
  std::shared_ptr<const StoredTableSource> alive = generation == generation_ ? source.lock() : nullptr;
  if (!alive) return;
  const CachedTable table(resident_, *this, std::move(alive), reads_files);
  const auto check_interrupt = [&] {
    if (generation != generation_ || source.use_count() == 1)
      throw Error(ErrorCode::kInterrupted, "the upload was stopped");
  };
  table.cached_slice({&column, 1}, {nullptr, check_interrupt});
}

ColumnCache::ColumnCache(Device& device)
    : resident_(std::make_unique<ResidentColumns>(device)), prefetcher_(std::make_unique<Prefetcher>(*resident_)) {}
ColumnCache::~ColumnCache() = default;

std::shared_ptr<const DeviceTable> ColumnCache::open(const std::shared_ptr<const TableSource>& source,
                                                     bool reads_files) {
  auto stored = std::dynamic_pointer_cast<const StoredTableSource>(source);
  if (!stored) return open_array_table(resident_->device(), source, reads_files);
  // The cache takes whole columns, where a scan would fetch only the row groups that it needs.
  return !stored->is_remote() ? std::make_shared<CachedTable>(*resident_, *prefetcher_, std::move(stored), reads_files)
                              : nullptr;
}

bool ColumnCache::prepare_for_files() {
  const bool has_kernels = resident_->device().kernels().find(kFileKernelsSource) != nullptr;
  return prefetcher_->has_tried_cufile() && has_kernels;
}

void ColumnCache::drop_unreachable() { resident_->drop_unreachable(); }
void ColumnCache::stop_prefetching() { prefetcher_->stop(); }
std::size_t ColumnCache::cached_bytes() const { return resident_->total_bytes(); }

}  // namespace tiercel::gpu
