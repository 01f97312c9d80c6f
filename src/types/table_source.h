// The scan interface: what stored tables, files and table functions look like to the optimizer and to the scan.
//
// A source is cut into morsels, in row order, and a morsel's rows can be read in any selection. One operator
// (execution/scan) drives every source: it skips morsels by their bounds, narrows a mask filter by filter, and only
// then reads the other columns, for the survivors.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "types/column_filter.h"
#include "types/facts.h"
#include "types/value.h"

namespace tiercel {

// Some rows of a morsel, in ascending order: at most kBatchRows of them.
struct RowSelection {
  std::size_t count = 0;
  // The rows all lie in [first, first + extent). They are all of those when count == extent.
  RowIndex first = 0;
  std::size_t extent = 0;
  // Unless the selection is contiguous, one or both of these is set.
  const RowIndex* rows = nullptr;       // Positions in the morsel.
  const std::uint64_t* mask = nullptr;  // Bit i stands for row first + i.

  bool contiguous() const { return count == extent; }
  static RowSelection range(std::size_t first, std::size_t count) {
    return {count, static_cast<RowIndex>(first), count};
  }
};

// The selected rows of a vector that holds a whole morsel.
Vector select_rows(Vector column, const RowSelection& selection, Arena& arena);
// The positions of the selected rows in the morsel.
const RowIndex* selected_rows(const RowSelection& selection, Arena& arena);

// What bounds alone say of a filter.
enum class ZoneVerdict : std::uint8_t { kNoRow, kSomeRows, kEveryRow };

// What is known of the values of a *zone*, which is a morsel or a block of one, without reading them. As it is made,
// it says nothing.
struct ZoneBounds {
  bool may_have_null = true;
  bool may_have_value = true;
  // The bounds below that suit the type hold every value. An upper bound on text that has kTextBoundBytes or more may
  // have been cut short, and then holds all that starts with it too.
  bool is_bounded = false;
  // Each bound is the value of a row that the scan may return, unless it is text that was cut.
  bool is_tight = false;
  // Proven of the rows in their order. None holds where there is a NULL.
  bool ascends = false;
  bool descends = false;
  bool never_repeats = false;               // Only with one of those two.
  std::optional<std::uint32_t> null_count;  // Among the rows that the scan may return.
  IntegerRange integers;
  FloatRange floats = {0, 0};  // In SQL's order, so the upper end is NaN if any value may be.
  std::string_view min_text;   // Neither need be UTF-8.
  std::string_view max_text;
};

// One worker's cursor over a source. It is used by one thread at a time.
class MorselReader {
 public:
  virtual ~MorselReader() = default;

  // Judges a morsel without reading it.
  virtual ZoneVerdict judge(std::size_t /*morsel*/, std::size_t /*column*/, const ColumnFilter& /*filter*/) {
    return ZoneVerdict::kSomeRows;
  }
  // The text lasts as long as the scan.
  virtual ZoneBounds bounds(std::size_t /*morsel*/, std::size_t /*column*/) { return {}; }
  // How many rows the scan may return from a morsel, if that is known without reading it.
  virtual std::optional<std::size_t> candidate_count(std::size_t /*morsel*/) { return std::nullopt; }
  // A closer look than judge() at a morsel that is about to be read, as into a dictionary. True if no row passes.
  virtual bool rules_out(std::size_t /*morsel*/, std::size_t /*column*/, const ColumnFilter& /*filter*/) {
    return false;
  }
  // Moves to a morsel and returns its number of rows. Vectors from the morsel before become invalid.
  virtual std::size_t open(std::size_t morsel) = 0;
  // Of the open morsel: the only rows that the scan may return, or null for all. Bits past its rows are unspecified.
  virtual const std::uint64_t* candidates() { return nullptr; }
  // Of the open morsel: sets the bounds of each block of kBatchRows rows, or returns false if it knows none finer than
  // the morsel's. The text lasts until the next open().
  virtual bool block_bounds(std::size_t /*column*/, std::span<ZoneBounds> /*blocks*/) { return false; }
  // Clears the bits of rows that fail, in a mask over the whole morsel. The default reads the column to test it.
  virtual void filter(std::size_t column, const ColumnFilter& filter, std::uint64_t* mask, std::size_t row_count,
                      Arena& arena);
  // Any form and lane will do; the layout of the column's facts saves a conversion later.
  virtual Vector read(std::size_t column, const RowSelection& selection, Arena& arena) = 0;
};

struct ScanOptions {
  std::vector<std::size_t> columns;  // All that will be filtered or read.
  std::size_t thread_count = 1;      // A small source is cut finer, so that every thread gets work.
  MemoryPool* memory = nullptr;
};

// A scan wants only rows that have one of these values in a column. There is at least one, and none is NULL.
struct ColumnKeys {
  std::size_t column = 0;
  Vector values;
  std::size_t count = 0;
};

struct IndexedMorsels {
  std::vector<std::size_t> morsels;  // New ones, in order. They are not refined.
  std::vector<std::size_t> columns;  // Of the index.
  std::size_t row_count = 0;
};

// Of the scanned columns, as the source holds them.
struct ScannedBytes {
  std::uint64_t read = 0;
  std::uint64_t total = 0;
};

// One pass over a source, shared by its workers.
class SourceScan {
 public:
  virtual ~SourceScan() = default;
  virtual std::size_t morsel_count() const = 0;
  virtual std::unique_ptr<MorselReader> make_reader() const = 0;
  // Morsels that are pieces of one row group share its number. EXPLAIN ANALYZE counts row groups.
  virtual std::size_t row_group_of(std::size_t morsel) const { return morsel; }
  // Given the morsels that pruning left, returns those to read, in order. A source may cut them into new, finer ones,
  // if they are too few to give every thread work.
  virtual std::vector<std::size_t> refine(std::vector<std::size_t> morsels) { return morsels; }
  virtual bool is_indexed(std::size_t /*column*/) const { return false; }
  // Morsels that hold all the wanted rows and few others, if an index finds those quicker than a scan would.
  virtual std::optional<IndexedMorsels> search_index(std::span<const ColumnKeys> /*keys*/) { return std::nullopt; }
  // For EXPLAIN ANALYZE, once its readers are gone.
  virtual std::optional<ScannedBytes> scanned_bytes() const { return std::nullopt; }
};

struct ColumnStatistics {
  ValueFacts facts;
  bool unique = false;     // Proven: no NULL, and no value twice.
  bool ascending = false;  // Proven: no NULL, and no value below the one before it.
  // Estimates.
  std::optional<double> distinct_count;
  double null_fraction = 0;
};

// The same pseudo-random rows for every column, at most kBatchRows of them.
struct ColumnSample {
  Vector values;
  std::size_t row_count = 0;
};

// An immutable snapshot, which threads share. It keeps its rows alive, and outlives its scans.
class TableSource {
 public:
  virtual ~TableSource() = default;
  virtual const Schema& schema() const = 0;
  virtual double estimated_row_count() const = 0;
  virtual std::optional<std::uint64_t> exact_row_count() const { return std::nullopt; }
  virtual ColumnStatistics statistics(std::size_t column) const {
    return {.facts = ValueFacts::unknown(schema()[column].type)};
  }
  // Sets of several columns in which no two rows without a NULL have the same values.
  virtual std::vector<std::vector<std::size_t>> composite_keys() const { return {}; }
  // No rows if the source keeps no sample. The vector lasts as long as the source.
  virtual ColumnSample sample(std::size_t /*column*/) const { return {}; }
  virtual std::unique_ptr<SourceScan> scan(const ScanOptions& options) const = 0;

  // So many of the last columns can be named, but are left out of SELECT *.
  virtual std::size_t hidden_column_count() const { return 0; }

  // A source of several files has a part for each, and may leave them unopened until it knows which are wanted.
  virtual std::size_t part_count() const { return 0; }
  // The column's value in each part. Empty unless that is known without opening them.
  virtual std::vector<Value> part_values(std::size_t /*column*/) const { return {}; }
  // Only these parts, which ascend, all opened. Null if that is this source.
  virtual std::shared_ptr<const TableSource> keep_parts(std::span<const std::size_t> /*parts*/) const {
    return nullptr;
  }
};

}  // namespace tiercel
