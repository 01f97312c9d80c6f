#include "gpu/columns/column_cache.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <set>

#include "gpu/columns/resident_columns.h"
#include "gpu/runtime/background_work.h"

namespace tiercel::gpu {

// Uploads one column at a time. A waiting upload keeps no table alive.
class Prefetcher {
 public:
  explicit Prefetcher(ResidentColumns& resident) : resident_(resident) {}
  ~Prefetcher() { stop(); }

  void request(const std::shared_ptr<const StoredTableSource>& source, std::size_t column);
  void stop() {
    ++generation_;
    const std::scoped_lock stopped(running_);
  }

 private:
  void run(const std::weak_ptr<const StoredTableSource>& source, std::size_t column, std::uint64_t generation);

  ResidentColumns& resident_;
  std::atomic<std::uint64_t> generation_ = 0;
  std::mutex running_;
  std::mutex mutex_;
  std::set<ColumnKey> waiting_;  // Guarded by mutex_.
  BackgroundWork thread_{1};
};

namespace {

// A slice takes some ten milliseconds to upload, against which its launches cost nothing.
constexpr std::uint64_t kMaxSliceBytes = std::uint64_t{512} << 20;

constexpr auto kNeverInterrupted = [] {};

class CachedTable final : public DeviceTable {
 public:
  CachedTable(ResidentColumns& resident, Prefetcher& prefetcher, std::shared_ptr<const StoredTableSource> source)
      : resident_(resident), prefetcher_(prefetcher), source_(std::move(source)) {}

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
      if (!resident_.contains(key(column))) prefetcher_.request(source_, column);
    }
  }

  TableSlice cached_slice(std::span<const std::size_t> columns, const Workers& workers) const {
    // What is there is pinned first, so that the rest does not evict it.
    std::vector<DescriptorsPtr> found;
    for (const std::size_t column : columns) found.push_back(resident_.pin(key(column)));
    DescriptorsPtr row_groups = resident_.pin(key(ColumnKey::kRowGroups));
    if (!row_groups) {
      row_groups =
          resident_.add_column(source_, ColumnKey::kRowGroups,
                               describe_row_groups(resident_.device(), *source_, all_row_groups(), BufferUse::kCached));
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

  // Uploads the segments that the cache lacks, and counts them in the slice.
  DescriptorsPtr load(std::size_t column, std::span<const std::size_t> row_groups, BufferUse use,
                      const Workers& workers, TableSlice& slice) const {
    const std::vector<StoredSegmentPtr> stored = segments_of(column, row_groups);
    std::vector<DeviceSegment> segments = resident_.find_segments(stored);
    std::vector<StoredSegmentPtr> missing;
    for (std::size_t i = 0; i < stored.size(); ++i) {
      if (segments[i].batch) continue;
      missing.push_back(stored[i]);
      slice.uploaded_bytes += stored[i]->size_bytes();
    }
    const std::vector<DeviceSegment> uploaded = upload_segments(resident_.device(), missing, use, workers);
    if (use == BufferUse::kCached) resident_.add_segments(uploaded);
    auto next = uploaded.begin();
    for (DeviceSegment& segment : segments) {
      if (!segment.batch) segment = *next++;
    }
    const auto dictionary = source_->statistics(column).facts.dictionary;
    return describe_column(resident_.device(), stored, segments, dictionary.get(), use, workers);
  }

  // At least one, unless no more are wanted. A quarter of the room leaves some for the slice before, and for the cache.
  std::vector<std::size_t> choose_row_groups(const SliceRequest& request, std::size_t& position,
                                             FunctionRef<bool(std::size_t)> wanted) const {
    const std::uint64_t available = resident_.device().available_bytes();
    const std::uint64_t max_bytes =
        std::min(kMaxSliceBytes, (available - std::min(available, request.working_bytes)) / 4);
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
    TableSlice slice = slice_of(describe_row_groups(resident_.device(), *source_, row_groups, BufferUse::kWorking));
    for (const std::size_t column : columns)
      add_column(slice, load(column, row_groups, BufferUse::kWorking, workers, slice));
    return slice;
  }

  static TableSlice slice_of(const DescriptorsPtr& row_groups) {
    return {.row_groups = row_groups->views.address(),
            .row_group_count = row_groups->row_groups.size(),
            .host_row_groups = row_groups->row_groups.data(),
            .tiles_per_row_group = row_groups->tiles_per_row_group,
            .row_count = row_groups->row_count,
            .pins = {row_groups}};
  }

  static void add_column(TableSlice& slice, const DescriptorsPtr& column) {
    slice.columns.push_back(column->views.address());
    slice.pins.push_back(column);
  }

  ResidentColumns& resident_;
  Prefetcher& prefetcher_;
  std::shared_ptr<const StoredTableSource> source_;
};

}  // namespace

void Prefetcher::request(const std::shared_ptr<const StoredTableSource>& source, std::size_t column) {
  const ColumnKey key = {source->version_id(), column};
  const std::scoped_lock lock(mutex_);
  if (!waiting_.insert(key).second) return;
  thread_.submit([this, key, weak = std::weak_ptr(source), generation = generation_.load()] {
    {
      const std::scoped_lock begun(mutex_);
      waiting_.erase(key);
    }
    run(weak, key.column, generation);
  });
}

void Prefetcher::run(const std::weak_ptr<const StoredTableSource>& source, std::size_t column,
                     std::uint64_t generation) {
  const std::scoped_lock running(running_);
  std::shared_ptr<const StoredTableSource> alive = generation == generation_ ? source.lock() : nullptr;
  if (!alive) return;
  const CachedTable table(resident_, *this, std::move(alive));
  const auto check_interrupt = [&] {
    if (generation != generation_ || source.use_count() == 1)
      throw Error(ErrorCode::kInterrupted, "the upload was stopped");
  };
  table.cached_slice({&column, 1}, {nullptr, check_interrupt});
}

ColumnCache::ColumnCache(Device& device)
    : resident_(std::make_unique<ResidentColumns>(device)), prefetcher_(std::make_unique<Prefetcher>(*resident_)) {}
ColumnCache::~ColumnCache() = default;

std::shared_ptr<const DeviceTable> ColumnCache::open(const std::shared_ptr<const TableSource>& source) {
  auto stored = std::dynamic_pointer_cast<const StoredTableSource>(source);
  // The cache takes whole columns, where a scan would fetch only the row groups that it needs.
  return stored && !stored->is_remote() ? std::make_shared<CachedTable>(*resident_, *prefetcher_, std::move(stored))
                                        : nullptr;
}

void ColumnCache::drop_unreachable() { resident_->drop_unreachable(); }
void ColumnCache::stop_prefetching() { prefetcher_->stop(); }
std::size_t ColumnCache::cached_bytes() const { return resident_->total_bytes(); }

}  // namespace tiercel::gpu
