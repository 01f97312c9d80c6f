#include "storage/table/row_group_scan.h"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "storage/row_group_size.h"
#include "storage/table/index_search.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

// Fewer rows than this are not worth waking a thread for.
constexpr std::size_t kMinMorselRows = 8 * kBlockRows;
// With this many, the threads finish at nearly the same time.
constexpr std::size_t kMorselsPerThread = 8;

// Text that stays pinned to the end of the query need not be copied by the operators that keep it.
constexpr std::size_t kShareOfMemoryPinned = 16;

struct Morsel {
  std::size_t row_group;
  RowSpan rows;
  const std::uint64_t* found = nullptr;  // A mask of the rows that an index found.
};

ZoneBounds row_id_bounds(const RowGroup& group) {
  return {.may_have_null = false,
          .is_bounded = true,
          .ascends = true,
          .never_repeats = true,
          .integers = {group.first_id, group.end_id() - 1}};
}

class RowGroupScan final : public SourceScan {
 public:
  RowGroupScan(ScannedTable table, const ScanOptions& options)
      : table_(std::move(table)),
        columns_(options.columns),
        thread_count_(options.thread_count),
        arena_(table_.table->memory()),
        pin_budget_bytes_(table_.table->memory().available_bytes() / kShareOfMemoryPinned) {}

  std::size_t morsel_count() const override { return table_.group_count(); }
  std::unique_ptr<MorselReader> make_reader() const override { return std::make_unique<Reader>(*this); }
  std::size_t row_group_of(std::size_t morsel) const override {
    return morsel < morsel_count() ? morsel : pieces_[morsel - morsel_count()].row_group;
  }

  std::vector<std::size_t> refine(std::vector<std::size_t> morsels) override {
    if (thread_count_ == 1 || context().is_remote) return morsels;
    std::size_t row_count = 0;
    for (const std::size_t morsel : morsels) row_count += morsel_at(morsel).rows.count;
    const std::size_t even_share = row_count / (thread_count_ * kMorselsPerThread);
    if (even_share >= std::max(kRowGroupRows, context().row_group_rows)) return morsels;
    std::vector<std::size_t> pieces;
    for (const std::size_t morsel : morsels) cut(morsel_at(morsel), std::max(even_share, kMinMorselRows), pieces);
    return pieces;
  }

  bool is_indexed(std::size_t column) const override {
    return std::ranges::any_of(table_.table->shape().indexes,
                               [&](const IndexShape& index) { return std::ranges::count(index.columns, column) != 0; });
  }

  std::optional<IndexedMorsels> search_index(std::span<const ColumnKeys> keys) override {
    const std::optional<IndexHits> hits = search_best_index(*table_.table, keys, arena_);
    if (!hits) return std::nullopt;
    IndexedMorsels result = {.columns = hits->index->columns, .row_count = hits->rows.size()};
    std::uint64_t* found = nullptr;
    for (const RowId row : hits->rows) {
      const std::size_t row_group = table_.table->body->groups.index_of(row);
      const std::size_t position = table_.group(row_group).lower_bound(row);
      const std::size_t first = position / kBlockRows * kBlockRows;
      if (found == nullptr || pieces_.back().row_group != row_group || pieces_.back().rows.first != first) {
        found = arena_.allocate_zeroed<std::uint64_t>(mask_words(kBlockRows));
        result.morsels.push_back(add_piece({row_group, {first, 0}, found}));
      }
      set_bit(found, position - first);
      pieces_.back().rows.count = position - first + 1;
    }
    return result;
  }

  std::optional<ScannedBytes> scanned_bytes() const override {
    std::unordered_set<const StoredSegment*> read;
    for (const auto& segments : read_segments_) read.insert(segments.begin(), segments.end());
    ScannedBytes bytes;
    for (std::size_t index = 0; index < table_.group_count(); ++index) {
      for (const std::size_t column : columns_) {
        if (column >= table_.group(index).columns.size()) continue;
        const StoredSegment* segment = table_.group(index).columns[column].segment.get();
        bytes.total += segment->size_bytes();
        bytes.read += read.contains(segment) ? segment->size_bytes() : 0;
      }
    }
    return bytes;
  }

 private:
  class Reader final : public MorselReader {
   public:
    explicit Reader(const RowGroupScan& scan)
        : scan_(scan),
          layouts_(scan.table_.layouts),
          row_id_column_(layouts_.size() - 1),
          is_in_memory_(scan.context().file == nullptr),
          pins_(row_id_column_) {}

    ZoneVerdict judge(std::size_t morsel, std::size_t column, const ColumnFilter& filter) override {
      const RowGroup& group = scan_.table_.group(scan_.row_group_of(morsel));
      if (column != row_id_column_) return group.columns[column].judge(filter, layouts_[column]);
      const ZoneVerdict verdict = judge_integers(filter, {group.first_id, group.end_id() - 1}, group.row_count);
      return judge_with_nulls(filter, verdict, 0, group.row_count);
    }

    ZoneBounds bounds(std::size_t morsel, std::size_t column) override {
      const RowGroup& group = scan_.table_.group(scan_.row_group_of(morsel));
      ZoneBounds zone = column != row_id_column_ ? group.columns[column].bounds() : row_id_bounds(group);
      if (group.deletions || morsel >= scan_.morsel_count()) {
        zone.is_tight = false;
        zone.null_count.reset();
      }
      return zone;
    }

    std::optional<std::size_t> candidate_count(std::size_t morsel) override {
      if (morsel >= scan_.morsel_count()) return std::nullopt;
      return scan_.table_.group(morsel).live_count();
    }

    bool rules_out(std::size_t morsel, std::size_t column, const ColumnFilter& filter) override {
      if (scan_.context().is_remote) return false;  // The dictionary would cost as many requests as the rows.
      const RowGroup& group = scan_.table_.group(scan_.row_group_of(morsel));
      return column != row_id_column_ && group.columns[column].dictionary_rules_out(filter, layouts_[column]);
    }

    std::size_t open(std::size_t morsel) override {
      morsel_ = scan_.morsel_at(morsel);
      const RowGroup* group = &scan_.table_.group(morsel_.row_group);
      if (group != group_) std::ranges::fill(pins_, Pin());
      group_ = group;
      return morsel_.rows.count;
    }

    const std::uint64_t* candidates() override {
      if (morsel_.found != nullptr) return morsel_.found;
      return group_->deletions ? group_->visible_rows() + morsel_.rows.first / 64 : nullptr;
    }

    bool block_bounds(std::size_t column, std::span<ZoneBounds> blocks) override {
      if (column == row_id_column_) return false;
      std::ranges::fill(blocks, bounds(morsel_.row_group, column));
      for (ZoneBounds& block : blocks) {
        block.is_tight = false;
        block.null_count.reset();
      }
      return pin(column).column.bound_blocks(morsel_.rows.first, blocks);
    }

    void filter(std::size_t column, const ColumnFilter& filter, std::uint64_t* mask, std::size_t row_count,
                Arena& arena) override {
      if (column == row_id_column_) return MorselReader::filter(column, filter, mask, row_count, arena);
      pin(column).column.filter(filter, layouts_[column], morsel_.rows, mask, arena);
    }

    Vector read(std::size_t column, const RowSelection& selection, Arena& arena) override {
      if (column == row_id_column_) {
        return to_layout(group_->read_ids(morsel_.rows.first, selection, arena), selection.count, layouts_[column],
                         arena);
      }
      Pin& held = pin(column);
      Vector values = held.column.read(morsel_.rows.first, selection, layouts_[column], arena);
      if (values.stable) return values;
      if (!held.is_kept)
        held.is_kept = is_in_memory_ || scan_.try_keep(held.column, group_->columns[column].segment->size_bytes());
      values.stable = *held.is_kept;
      return values;
    }

   private:
    struct Pin {
      PinnedColumn column;
      std::optional<bool> is_kept;  // For as long as the scan.
    };

    Pin& pin(std::size_t column) {
      if (!pins_[column].column && scan_.context().is_remote) pin_all();
      if (!pins_[column].column) pin_one(column);
      return pins_[column];
    }

    void pin_one(std::size_t column) {
      pins_[column].column = PinnedColumn(group_->columns[column]);
      pinned_segments_.push_back(group_->columns[column].segment.get());
    }

    // A round trip for each column would cost more than the columns that a filter might save.
    void pin_all() {
      std::vector<const Extent*> missing;
      for (const std::size_t column : scan_.columns_) {
        if (column != row_id_column_) group_->columns[column].segment->list_missing_extents(missing);
      }
      const std::shared_ptr<const void> fetched = scan_.context().file->fetch_ahead(missing);
      for (const std::size_t column : scan_.columns_) {
        if (column != row_id_column_) pin_one(column);
      }
    }

    const RowGroupScan& scan_;
    std::span<const ColumnLayout> layouts_;
    std::size_t row_id_column_;
    bool is_in_memory_;  // No segment can be evicted.
    Morsel morsel_ = {};
    const RowGroup* group_ = nullptr;
    std::vector<Pin> pins_;  // Of the columns of group_ that were used so far.
    std::vector<const StoredSegment*>& pinned_segments_ = scan_.add_segment_list();
  };

  const StorageContext& context() const { return table_.table->body->context; }

  bool try_keep(const PinnedColumn& column, std::size_t size_bytes) const {
    if (is_short_of_memory(table_.table->memory())) return false;
    const std::scoped_lock lock(mutex_);
    if (size_bytes > pin_budget_bytes_) return false;
    pin_budget_bytes_ -= size_bytes;
    kept_pins_.push_back(column);
    return true;
  }

  Morsel morsel_at(std::size_t morsel) const {
    if (morsel >= morsel_count()) return pieces_[morsel - morsel_count()];
    return {morsel, {0, table_.group(morsel).row_count}};
  }

  std::size_t add_piece(const Morsel& piece) {
    pieces_.push_back(piece);
    return morsel_count() + pieces_.size() - 1;
  }

  // Into nearly equal runs of whole blocks.
  void cut(Morsel whole, std::size_t wanted_rows, std::vector<std::size_t>& pieces) {
    const std::size_t piece_count = std::max<std::size_t>((whole.rows.count + wanted_rows / 2) / wanted_rows, 1);
    const std::size_t step =
        (whole.rows.count + piece_count * kBlockRows - 1) / (piece_count * kBlockRows) * kBlockRows;
    for (std::size_t first = 0; first < whole.rows.count; first += step) {
      pieces.push_back(
          add_piece({whole.row_group, {whole.rows.first + first, std::min(step, whole.rows.count - first)}}));
    }
  }

  ScannedTable table_;
  std::vector<std::size_t> columns_;
  std::size_t thread_count_;
  Arena arena_;
  std::vector<Morsel> pieces_;  // The morsels whose numbers follow those of the whole row groups.
  std::vector<const StoredSegment*>& add_segment_list() const {
    const std::scoped_lock lock(mutex_);
    return read_segments_.emplace_back();
  }

  mutable std::mutex mutex_;
  mutable std::size_t pin_budget_bytes_;                                 // Guarded by mutex_.
  mutable std::vector<PinnedColumn> kept_pins_;                          // Guarded by mutex_.
  mutable std::deque<std::vector<const StoredSegment*>> read_segments_;  // By each reader. Guarded by mutex_.
};

}  // namespace

std::unique_ptr<SourceScan> scan_row_groups(ScannedTable table, const ScanOptions& options) {
  return std::make_unique<RowGroupScan>(std::move(table), options);
}

}  // namespace tiercel
