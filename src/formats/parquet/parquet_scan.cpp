#include "formats/parquet/parquet_scan.h"

#include <algorithm>
#include <optional>

#include "formats/parquet/chunk_reader.h"
#include "formats/parquet/chunk_statistics.h"
#include "formats/source_support.h"

namespace tiercel::parquet {
namespace {

// A row group is sliced if it has more rows than this, or more bytes in the columns that are used.
constexpr std::uint64_t kMaxMorselRows = 64 * kBatchRows;
constexpr double kMaxMorselBytes = 64 << 20;

struct SlicedRowGroup {
  const ParquetFile* file;
  const RowGroup* group;
  std::uint64_t rows_per_morsel;
};

std::uint64_t rows_per_morsel(const ParquetFile& file, const RowGroup& group, const std::vector<std::size_t>& columns) {
  double bytes = 1;
  for (const std::size_t column : columns) {
    bytes += static_cast<double>(group.chunks[file.columns[column].leaf].uncompressed_bytes);
  }
  const double rows_that_fit = static_cast<double>(group.row_count) * kMaxMorselBytes / bytes;
  return static_cast<std::uint64_t>(std::clamp<double>(rows_that_fit, 64, kMaxMorselRows));
}

class ParquetScan final : public SourceScan {
 public:
  ParquetScan(std::span<const ParquetFile> files, const ScanOptions& options)
      : memory_(*options.memory), column_count_(files.front().columns.size()) {
    for (const ParquetFile& file : files) {
      for (const std::size_t column : options.columns) require_supported(file, file.columns[column]);
      for (const RowGroup& group : file.metadata.row_groups) {
        if (group.row_count == 0) continue;
        groups_.push_back({&file, &group, rows_per_morsel(file, group, options.columns)});
        morsels_.add_part((group.row_count - 1) / groups_.back().rows_per_morsel + 1);
      }
    }
  }

  std::size_t morsel_count() const override { return morsels_.morsel_count(); }
  std::size_t row_group_of(std::size_t morsel) const override { return morsels_.locate(morsel).part; }
  std::unique_ptr<MorselReader> make_reader() const override;

 private:
  class Reader;

  static void require_supported(const ParquetFile& file, const ColumnType& column) {
    if (column.unsupported.empty()) return;
    throw Error(ErrorCode::kUnsupported, "column \"{}\" of Parquet file \"{}\" is {}, which is not supported",
                column.name, file.path, column.unsupported)
        .hint("the other columns can be read by selecting them");
  }

  MemoryPool& memory_;
  std::size_t column_count_;
  std::vector<SlicedRowGroup> groups_;
  MorselMap morsels_;
};

class ParquetScan::Reader final : public MorselReader {
 public:
  explicit Reader(const ParquetScan& scan)
      : scan_(scan), window_(scan.memory_), arena_(scan.memory_), columns_(scan.column_count_) {}

  ZoneVerdict judge(std::size_t morsel, std::size_t column, const ColumnFilter& filter) override {
    const SlicedRowGroup& sliced = scan_.groups_[scan_.row_group_of(morsel)];
    return ChunkStatistics(*sliced.file, *sliced.group, column).rules_out(filter) ? ZoneVerdict::kNoRow
                                                                                  : ZoneVerdict::kSomeRows;
  }

  std::size_t open(std::size_t morsel) override {
    const MorselMap::Place place = scan_.morsels_.locate(morsel);
    const SlicedRowGroup& next = scan_.groups_[place.part];
    if (current_ == nullptr || current_->file != next.file) {
      file_ = reopen_file(next.file->path, next.file->version);
      window_.attach(*file_);
    }
    first_row_ = place.morsel_in_part * next.rows_per_morsel;
    row_count_ = std::min(next.rows_per_morsel, next.group->row_count - first_row_);
    for (Column& column : columns_) {
      column.values.reset();
      if (current_ != &next || (column.chunk != nullptr && column.chunk->next_row() > first_row_)) column.chunk.reset();
    }
    current_ = &next;
    arena_.reset();
    return row_count_;
  }

  Vector read(std::size_t column, const RowSelection& selection, Arena& arena) override {
    if (!columns_[column].values) decode(column);
    return select_rows(*columns_[column].values, selection, arena);
  }

 private:
  struct Column {
    std::unique_ptr<ChunkReader> chunk;  // It carries on into a later slice of the same row group.
    std::optional<Vector> values;        // Of the whole morsel.
  };

  void decode(std::size_t index) {
    const ParquetFile& file = *current_->file;
    const ColumnType& type = file.columns[index];
    Column& column = columns_[index];
    try {
      if (column.chunk == nullptr) {
        column.chunk = std::make_unique<ChunkReader>(type, current_->group->chunks[type.leaf], window_, scan_.memory_);
      }
      column.values = column.chunk->read(first_row_, row_count_, arena_);
    } catch (const Error& error) {
      const auto group_number = current_->group - file.metadata.row_groups.data();
      rethrow_naming_file(error, file.path, fmt::format(" in column \"{}\" of row group {}", type.name, group_number));
    }
  }

  const ParquetScan& scan_;
  std::unique_ptr<File> file_;
  FileWindow window_;
  Arena arena_;
  std::vector<Column> columns_;
  const SlicedRowGroup* current_ = nullptr;
  std::uint64_t first_row_ = 0;
  std::size_t row_count_ = 0;
};

std::unique_ptr<MorselReader> ParquetScan::make_reader() const { return std::make_unique<Reader>(*this); }

}  // namespace

std::unique_ptr<SourceScan> make_parquet_scan(std::span<const ParquetFile> files, const ScanOptions& options) {
  return std::make_unique<ParquetScan>(files, options);
}

}  // namespace tiercel::parquet
