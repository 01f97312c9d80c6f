#include "storage/table.h"

#include <algorithm>
#include <mutex>

#include "storage/column_summary.h"
#include "storage/row_group_scan.h"
#include "storage/uniqueness.h"
#include "types/core/hash.h"

namespace tiercel {
namespace {

// A row group of this many rows is never merged, and so neither is any before it.
constexpr std::size_t kSettledRows = kRowGroupRows / 2;
// Keys in no order are proven unique by reading them all, which is done for tables of up to this many rows.
constexpr std::uint64_t kMaxProofRows = std::uint64_t{1} << 23;

// Merges the last row group with those before it that are not over twice as large as what they join. Sizes therefore
// fall by half along the tail, and a row moves only into a row group that is at least half as large again.
void merge_tail(std::vector<RowGroupPtr>& row_groups, const Schema& schema, MemoryPool& memory) {
  std::size_t first = row_groups.size() - 1;
  std::size_t row_count = row_groups.back()->row_count();
  for (; first != 0; row_count += row_groups[--first]->row_count()) {
    const std::size_t before = row_groups[first - 1]->row_count();
    if (before >= kSettledRows || before > 2 * row_count || before + row_count > kRowGroupRows) break;
  }
  if (first + 1 == row_groups.size()) return;
  row_groups[first] = merge_row_groups(schema, std::span(row_groups).subspan(first), memory);
  row_groups.resize(first + 1);
}

// The i-th of `sample_size` rows: one at random from each equal stretch of the table.
std::uint64_t sampled_row(std::uint64_t i, std::uint64_t sample_size, std::uint64_t row_count) {
  const std::uint64_t first = i * row_count / sample_size;
  return first + core::hash_word(i + 1) % ((i + 1) * row_count / sample_size - first);
}

class TableVersion final : public Table {
 public:
  TableVersion(std::shared_ptr<const Schema> schema, std::vector<RowGroupPtr> row_groups, MemoryPool& memory)
      : schema_(std::move(schema)),
        row_groups_(std::move(row_groups)),
        memory_(memory),
        columns_(schema_->size()),
        samples_(memory) {
    for (std::size_t i = 0; i < row_groups_.size(); ++i) {
      row_count_ += row_groups_[i]->row_count();
      if (row_groups_[i]->row_count() >= kSettledRows) settled_count_ = i + 1;
    }
  }

  const Schema& schema() const override { return *schema_; }
  std::uint64_t row_count() const override { return row_count_; }
  double estimated_row_count() const override { return static_cast<double>(row_count_); }

  ColumnStatistics statistics(std::size_t column) const override {
    const std::scoped_lock lock(mutex_);
    return cached_statistics(column);
  }

  ColumnSample sample(std::size_t column) const override {
    const std::scoped_lock lock(mutex_);
    std::optional<ColumnSample>& sample = columns_[column].sample;
    if (!sample) sample = row_count_ == 0 ? ColumnSample{} : draw_sample(column);
    return *sample;
  }

  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override {
    std::vector<ColumnLayout> layouts(schema_->size());
    const std::scoped_lock lock(mutex_);
    for (const std::size_t column : options.columns) layouts[column] = layout(column);
    return scan_row_groups(row_groups_, std::move(layouts), options.thread_count);
  }

  std::shared_ptr<const Table> append(std::vector<RowGroupPtr> more) const override {
    std::vector<RowGroupPtr> row_groups = row_groups_;
    for (RowGroupPtr& row_group : more) {
      row_groups.push_back(std::move(row_group));
      merge_tail(row_groups, *schema_, memory_);
    }
    const auto next = std::make_shared<TableVersion>(schema_, std::move(row_groups), memory_);
    const std::scoped_lock lock(mutex_);
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      next->columns_[column].settled = columns_[column].settled;
      next->columns_[column].rows_at_last_proof = columns_[column].rows_at_last_proof;
    }
    return next;
  }

 private:
  // Each part is worked out when it is first wanted.
  struct ColumnCache {
    std::shared_ptr<const ColumnSummary> settled;  // Of settled row groups only, so later versions inherit it.
    std::uint64_t rows_at_last_proof = 0;          // Inherited too.
    std::optional<ColumnStatistics> statistics;
    std::optional<ColumnSample> sample;
  };

  // The caller of each of these holds mutex_.
  const ColumnStatistics& cached_statistics(std::size_t column) const {
    ColumnCache& cache = columns_[column];
    if (cache.statistics) return *cache.statistics;
    const std::span<const RowGroupPtr> row_groups = row_groups_;
    ColumnSummary summary = cache.settled ? *cache.settled : ColumnSummary();
    if (summary.row_group_count() < settled_count_) {
      summary.extend(row_groups.first(settled_count_).subspan(summary.row_group_count()), column, memory_);
      cache.settled = std::make_shared<ColumnSummary>(summary);
    }
    summary.extend(row_groups.subspan(settled_count_), column, memory_);
    ColumnStatistics statistics = summary.statistics(schema()[column].type);
    if (is_worth_proving(statistics, column)) {
      cache.rows_at_last_proof = row_count_;
      statistics.unique = prove_unique(row_groups, column, layout_of(schema()[column].type, statistics.facts), memory_);
      if (statistics.unique) statistics.distinct_count = static_cast<double>(row_count_);
    }
    return cache.statistics.emplace(std::move(statistics));
  }

  // A table is read again only once it has grown by a share of its size, so that small appends stay cheap.
  bool is_worth_proving(const ColumnStatistics& statistics, std::size_t column) const {
    const bool may_be_key = schema()[column].type.is_integer() && !statistics.facts.nullable &&
                            *statistics.distinct_count >= 0.9 * static_cast<double>(row_count_);
    const std::uint64_t last = columns_[column].rows_at_last_proof;
    return may_be_key && !statistics.ascending && row_count_ <= kMaxProofRows && row_count_ > last + last / 8;
  }

  ColumnLayout layout(std::size_t column) const {
    return layout_of(schema()[column].type, cached_statistics(column).facts);
  }

  ColumnSample draw_sample(std::size_t column) const {
    const ColumnLayout column_layout = layout(column);
    const std::size_t sample_size = std::min<std::uint64_t>(row_count_, kBatchRows);
    Arena scratch(memory_);
    auto* rows = scratch.allocate<RowIndex>(sample_size);
    std::vector<VectorPiece> pieces;
    std::size_t drawn = 0;
    std::uint64_t first_row = 0;
    for (const RowGroupPtr& row_group : row_groups_) {
      std::size_t count = 0;
      for (; drawn < sample_size; ++drawn) {
        const std::uint64_t row = sampled_row(drawn, sample_size, row_count_) - first_row;
        if (row >= row_group->row_count()) break;
        rows[count++] = static_cast<RowIndex>(row);
      }
      first_row += row_group->row_count();
      if (count == 0) continue;
      const RowSelection selection = {count, rows[0], rows[count - 1] - rows[0] + std::size_t{1}, rows};
      pieces.push_back({row_group->segment(column)->read(0, selection, column_layout, scratch), count});
    }
    return {copy_vector(concatenate(pieces, column_layout, scratch), sample_size, samples_), sample_size};
  }

  std::shared_ptr<const Schema> schema_;
  std::vector<RowGroupPtr> row_groups_;
  MemoryPool& memory_;
  std::uint64_t row_count_ = 0;
  std::size_t settled_count_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<ColumnCache> columns_;  // Guarded by mutex_.
  mutable Arena samples_;                     // Guarded by mutex_.
};

}  // namespace

std::shared_ptr<const Table> Table::create(Schema schema, MemoryPool& memory) {
  return std::make_shared<TableVersion>(std::make_shared<Schema>(std::move(schema)), std::vector<RowGroupPtr>(),
                                        memory);
}

}  // namespace tiercel
