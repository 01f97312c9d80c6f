#include "storage/table/table_source.h"

#include <atomic>
#include <map>

#include "storage/table/column_builder.h"
#include "storage/table/row_group_scan.h"
#include "storage/table/table_statistics.h"

namespace tiercel {
namespace {

std::uint64_t new_version_id() {
  static std::atomic<std::uint64_t> last_id = 0;
  return last_id.fetch_add(1, std::memory_order_relaxed) + 1;
}

class VersionSource final : public StoredTableSource {
 public:
  explicit VersionSource(TableState table)
      : table_(std::move(table)),
        schema_(table_.shape().schema),
        row_id_column_(schema_.size()),
        columns_(schema_.size() + 1),
        samples_(table_.memory()) {
    schema_.push_back({"rowid", TypeId::kBigInt});
    tail_rows_.row_count = table_.tail.size();
    tail_rows_.first_id = table_.body->end_row;
  }

  const Schema& schema() const override { return schema_; }
  double estimated_row_count() const override { return static_cast<double>(table_.row_count()); }
  std::optional<std::uint64_t> exact_row_count() const override { return table_.row_count(); }

  ColumnStatistics statistics(std::size_t column) const override {
    const std::scoped_lock lock(mutex_);
    return cached_statistics(column);
  }

  std::vector<std::vector<std::size_t>> composite_keys() const override {
    std::vector<std::vector<std::size_t>> keys;
    for (const IndexShape& index : table_.shape().indexes) {
      if (index.unique && index.columns.size() > 1) keys.push_back(index.columns);
    }
    return keys;
  }

  // It guides estimates only, so it overlooks deletes and patches.
  ColumnSample sample(std::size_t column) const override {
    if (column == row_id_column_) return {};
    const std::scoped_lock lock(mutex_);
    std::optional<ColumnSample>& sample = columns_[column].sample;
    if (!sample)
      sample = draw_sample(list_segments(*table_.body, column, tail_segment(column)), layout(column), samples_);
    return *sample;
  }

  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override {
    ScannedTable scanned = {&table_, tail_rows_, std::vector<ColumnLayout>(schema_.size())};
    if (table_.tail.size() != 0) scanned.tail.columns.resize(row_id_column_);
    const std::scoped_lock lock(mutex_);
    for (const std::size_t column : options.columns) {
      scanned.layouts[column] = layout(column);
      if (column < scanned.tail.columns.size()) scanned.tail.columns[column].segment = tail_segment(column);
    }
    return scan_row_groups(std::move(scanned), options);
  }

  std::uint64_t version_id() const override { return version_id_; }
  bool is_remote() const override { return table_.body->context.is_remote; }
  std::size_t row_group_count() const override { return groups().size() + (table_.tail.size() != 0 ? 1 : 0); }
  std::size_t stored_row_count(std::size_t row_group) const override { return group(row_group).row_count; }
  const std::uint64_t* visible_rows(std::size_t row_group) const override { return group(row_group).visible_rows(); }

  StoredSegmentPtr segment(std::size_t row_group, std::size_t column) const override {
    const RowGroup& rows = group(row_group);
    if (column < rows.columns.size() && !rows.columns[column].patch) return rows.columns[column].segment;
    const std::scoped_lock lock(mutex_);
    if (column != row_id_column_ && &rows == &tail_rows_) return tail_segment(column);
    StoredSegmentPtr& encoded = columns_[column].encoded[row_group];
    if (!encoded) encoded = encode(rows, column);
    return encoded;
  }

 private:
  // Each part is worked out when it is first wanted.
  struct ColumnCache {
    std::optional<ColumnStatistics> statistics;
    std::optional<ColumnSample> sample;
    StoredSegmentPtr tail;
    std::map<std::size_t, StoredSegmentPtr> encoded;  // By row group.
  };

  const RowGroupList& groups() const { return table_.body->groups; }
  const RowGroup& group(std::size_t index) const { return index < groups().size() ? *groups()[index] : tail_rows_; }

  StoredSegmentPtr encode(const RowGroup& rows, std::size_t column) const {
    Arena scratch(table_.memory());
    if (column != row_id_column_) return rows.columns[column].folded(schema_[column].type.full_lane(), scratch).segment;
    ColumnBuilder ids({.lane = Lane::kInt64}, rows.row_count, scratch);
    ids.put(0, rows.read_ids(0, RowSelection::range(0, rows.row_count), scratch), rows.row_count);
    return ids.encode();
  }

  // The caller of each of these holds mutex_.
  const StoredSegmentPtr& tail_segment(std::size_t column) const {
    StoredSegmentPtr& segment = columns_[column].tail;
    if (!segment && table_.tail.size() != 0) segment = table_.tail.segment(column);
    return segment;
  }

  const ColumnStatistics& cached_statistics(std::size_t column) const {
    std::optional<ColumnStatistics>& known = columns_[column].statistics;
    if (known) return *known;
    return known.emplace(column == row_id_column_ ? row_id_statistics(table_)
                                                  : column_statistics(table_, column, tail_segment(column)));
  }

  ColumnLayout layout(std::size_t column) const {
    return layout_of(schema_[column].type, cached_statistics(column).facts);
  }

  const std::uint64_t version_id_ = new_version_id();
  TableState table_;
  Schema schema_;
  std::size_t row_id_column_;
  RowGroup tail_rows_;  // Without columns.
  mutable std::mutex mutex_;
  mutable std::vector<ColumnCache> columns_;  // Guarded by mutex_.
  mutable Arena samples_;                     // Guarded by mutex_.
};

}  // namespace

std::shared_ptr<const StoredTableSource> make_table_source(TableState table) {
  return std::make_shared<VersionSource>(std::move(table));
}

}  // namespace tiercel
