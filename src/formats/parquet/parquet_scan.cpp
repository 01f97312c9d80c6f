#include "formats/parquet/parquet_scan.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "formats/parquet/bloom_filter.h"
#include "formats/parquet/row_group_reader.h"
#include "formats/source_support.h"
#include "types/zone_map.h"

namespace tiercel::parquet {
namespace {

// A row group is sliced if it has more rows than this, or more bytes in the columns that are used.
constexpr std::uint64_t kMaxMorselRows = 64 * kBatchRows;
constexpr double kMaxMorselBytes = 64 << 20;

struct SlicedRowGroup {
  std::size_t row_group;
  std::uint64_t first_row;  // In the file.
  std::uint64_t rows_per_morsel;
};

struct Morsel {
  std::size_t row_group;
  RowRange rows;
  std::uint64_t first_row;  // In the file.
};

class ParquetScan final : public SourceScan {
 public:
  ParquetScan(const ParquetFile& file, std::map<std::size_t, ColumnType> columns, MemoryPool& memory)
      : scanned_{file, std::move(columns), memory} {
    std::uint64_t first_row = 0;
    for (std::size_t index = 0; index < file.metadata.row_groups.size(); ++index) {
      const RowGroup& group = file.metadata.row_groups[index];
      if (group.row_count != 0) add_row_group(index, std::exchange(first_row, first_row + group.row_count));
    }
    if (!file.file->is_remote()) return;
    std::vector<std::size_t> positions;
    for (const auto& [position, column] : scanned_.columns) positions.push_back(position);
    scanned_.remote = std::make_unique<RemoteFetches>(file, std::move(positions), memory);
  }

  std::size_t morsel_count() const override { return morsels_.morsel_count(); }
  std::size_t row_group_of(std::size_t morsel) const override { return morsels_.locate(morsel).part; }
  std::unique_ptr<MorselReader> make_reader() const override;
  std::optional<ScannedBytes> scanned_bytes() const override { return ScannedBytes{bytes_read_, total_bytes_}; }

  std::vector<std::size_t> refine(std::vector<std::size_t> morsels) override {
    if (scanned_.remote == nullptr) return morsels;
    std::vector<std::size_t> row_groups;
    for (const std::size_t morsel : morsels) {
      const std::size_t row_group = locate(morsel).row_group;
      if (row_groups.empty() || row_groups.back() != row_group) row_groups.push_back(row_group);
    }
    scanned_.remote->want_only(std::move(row_groups));
    return morsels;
  }

 private:
  class Reader;

  const RowGroup& row_group(std::size_t index) const { return scanned_.file.metadata.row_groups[index]; }

  void add_row_group(std::size_t index, std::uint64_t first_row) {
    const RowGroup& group = row_group(index);
    double bytes = 1;
    for (const auto& [position, column] : scanned_.columns) {
      bytes += static_cast<double>(group.chunks[column.leaf].uncompressed_bytes);
      total_bytes_ += group.chunks[column.leaf].pages.size_bytes;
    }
    const double rows_that_fit = static_cast<double>(group.row_count) * kMaxMorselBytes / bytes;
    groups_.push_back(
        {index, first_row, static_cast<std::uint64_t>(std::clamp<double>(rows_that_fit, 64, kMaxMorselRows))});
    morsels_.add_part((group.row_count - 1) / groups_.back().rows_per_morsel + 1);
  }

  Morsel locate(std::size_t morsel) const {
    const MorselMap::Place place = morsels_.locate(morsel);
    const SlicedRowGroup& sliced = groups_[place.part];
    const std::uint64_t first = place.morsel_in_part * sliced.rows_per_morsel;
    const std::uint64_t end = std::min(first + sliced.rows_per_morsel, row_group(sliced.row_group).row_count);
    return {sliced.row_group, {first, end}, sliced.first_row + first};
  }

  ScannedFile scanned_;
  std::vector<SlicedRowGroup> groups_;
  MorselMap morsels_;
  std::uint64_t total_bytes_ = 0;
  mutable std::atomic<std::uint64_t> bytes_read_ = 0;
};

class ParquetScan::Reader final : public MorselReader {
 public:
  explicit Reader(const ParquetScan& scan)
      : scan_(scan), scanned_(scan.scanned_), bytes_(*scanned_.file.file, scanned_.memory) {}
  ~Reader() override { count_bytes_read(); }

  ZoneVerdict judge(std::size_t morsel, std::size_t column, const ColumnFilter& filter) override {
    if (is_row_number(column)) {
      const IntegerRange numbers = row_numbers(morsel);
      return judge_with_nulls(filter, judge_integers(filter, numbers, kBatchRows), 0, 1);
    }
    if (scanned_.remote != nullptr) {
      scanned_.remote->note_filter(column,
                                   hashes_that_pass(scanned_.columns.at(column), filter, scanned_.memory).has_value());
    }
    return stated_bounds(morsel, column).judge(filter);
  }

  ZoneBounds bounds(std::size_t morsel, std::size_t column) override {
    if (is_row_number(column)) return {.may_have_null = false, .is_bounded = true, .integers = row_numbers(morsel)};
    if (scanned_.remote != nullptr) scanned_.remote->note_filter(column, false);
    return stated_bounds(morsel, column).zone();
  }

  bool rules_out(std::size_t morsel, std::size_t column, const ColumnFilter& filter) override {
    if (is_row_number(column)) return false;
    if (next_morsel_ != morsel) move_to(morsel);
    next_morsel_ = morsel;
    return group_->rules_out(column, filter);
  }

  std::size_t open(std::size_t morsel) override {
    if (std::exchange(next_morsel_, std::nullopt) != morsel) move_to(morsel);
    return morsel_.rows.size();
  }

  const std::uint64_t* candidates() override { return group_->candidates(); }

  bool block_bounds(std::size_t column, std::span<ZoneBounds> blocks) override {
    return !is_row_number(column) && group_->block_bounds(column, blocks);
  }

  void filter(std::size_t column, const ColumnFilter& filter, std::uint64_t* mask, std::size_t row_count,
              Arena& arena) override {
    if (is_row_number(column)) return MorselReader::filter(column, filter, mask, row_count, arena);
    group_->filter(column, filter, mask, arena);
  }

  Vector read(std::size_t column, const RowSelection& selection, Arena& arena) override {
    if (!is_row_number(column)) return group_->read(column, selection, arena);
    const RowIndex* rows = selected_rows(selection, arena);
    auto* numbers = arena.allocate<std::int64_t>(selection.count);
    for (std::size_t i = 0; i < selection.count; ++i)
      numbers[i] = static_cast<std::int64_t>(morsel_.first_row + rows[i]);
    return flat_vector(numbers);
  }

 private:
  bool is_row_number(std::size_t column) const { return column == scanned_.file.columns.size(); }

  IntegerRange row_numbers(std::size_t index) const {
    const Morsel morsel = scan_.locate(index);
    return {morsel.first_row, morsel.first_row + morsel.rows.size() - 1};
  }

  StatedBounds stated_bounds(std::size_t morsel, std::size_t column) const {
    const RowGroup& group = scan_.row_group(scan_.locate(morsel).row_group);
    const ColumnType& type = scanned_.columns.at(column);
    return {type, group.chunks[type.leaf].statistics, group.row_count};
  }

  void move_to(std::size_t morsel) {
    count_bytes_read();
    morsel_ = scan_.locate(morsel);
    if (!group_ || group_->row_group() != morsel_.row_group) group_.emplace(scanned_, morsel_.row_group, bytes_);
    group_->move_to(morsel_.rows);
  }

  void count_bytes_read() {
    if (group_) scan_.bytes_read_ += group_->take_bytes_read();
  }

  const ParquetScan& scan_;
  const ScannedFile& scanned_;
  FileBytes bytes_;
  std::optional<RowGroupReader> group_;
  Morsel morsel_{};
  std::optional<std::size_t> next_morsel_;  // It has been moved to by rules_out(), and is not yet open.
};

std::unique_ptr<MorselReader> ParquetScan::make_reader() const { return std::make_unique<Reader>(*this); }

}  // namespace

std::unique_ptr<SourceScan> make_parquet_scan(const ParquetFile& file, std::map<std::size_t, ColumnType> columns,
                                              MemoryPool& memory) {
  return std::make_unique<ParquetScan>(file, std::move(columns), memory);
}

}  // namespace tiercel::parquet
