#include "formats/parquet/row_group_reader.h"

#include "formats/parquet/bloom_filter.h"
#include "types/mask_bits.h"

namespace tiercel::parquet {

RowGroupReader::RowGroupReader(const ScannedFile& scan, std::size_t row_group, FileBytes& bytes)
    : scan_(scan), row_group_(row_group), bytes_(bytes) {
  bytes_.use(nullptr);
  for (const auto& [column, type] : scan.columns) {
    columns_.emplace(std::piecewise_construct, std::tuple(column),
                     std::tie(type, scan.file.metadata.row_groups[row_group].chunks[type.leaf]));
  }
}

template <typename Action>
decltype(auto) RowGroupReader::with_column(std::size_t column, Action action) {
  Column& found = columns_.at(column);
  try {
    return action(found);
  } catch (const Error& error) {
    rethrow_naming_file(error, scan_.file.file->path(),
                        fmt::format(" in column \"{}\" of row group {}", found.type.name, row_group_));
  }
}

void RowGroupReader::move_to(RowRange morsel) {
  morsel_ = morsel;
  judged_ = scan_.remote != nullptr ? RowRange{0, scan_.file.metadata.row_groups[row_group_].row_count} : morsel;
  wanted_ = {judged_};
  for (auto& [index, column] : columns_) {
    if (column.reader) column.reader->move_to(morsel);
  }
}

bool RowGroupReader::rules_out(std::size_t index, const ColumnFilter& filter) {
  return with_column(index, [&](Column& column) {
    if (const PageBounds* bounds = bounds_of(column)) {
      wanted_ = intersect(wanted_, bounds->rows_that_may_pass(filter, judged_));
      if (intersect(wanted_, {morsel_}).empty()) return true;
    }
    return bloom_rules_out(column, filter) ||
           (scan_.remote == nullptr && reader_of(column).dictionary_rules_out(filter));
  });
}

bool RowGroupReader::bloom_rules_out(const Column& column, const ColumnFilter& filter) {
  FileBytes* bytes = index_bytes(column.chunk.bloom_filter);
  const auto hashes = bytes != nullptr ? hashes_that_pass(column.type, filter, scan_.memory) : std::nullopt;
  return hashes && bloom_filter_rules_out(column.chunk.bloom_filter, *hashes, *bytes);
}

const std::uint64_t* RowGroupReader::candidates() {
  const RowRanges rows = intersect(wanted_, {morsel_});
  if (rows.size() == 1 && rows[0].size() == morsel_.size()) return nullptr;
  candidates_.assign(mask_words(morsel_.size()) + kSimdPadding / sizeof(std::uint64_t), 0);
  for (const RowRange& range : rows)
    copy_bits(nullptr, 0, range.size(), candidates_.data(), range.first - morsel_.first);
  return candidates_.data();
}

bool RowGroupReader::block_bounds(std::size_t index, std::span<ZoneBounds> blocks) {
  const PageBounds* bounds = with_column(index, [&](Column& column) { return bounds_of(column); });
  for (std::size_t block = 0; bounds != nullptr && block < blocks.size(); ++block) {
    const std::uint64_t first = morsel_.first + block * kBatchRows;
    blocks[block] = bounds->zone_of({first, std::min(first + kBatchRows, morsel_.end)});
  }
  return bounds != nullptr;
}

void RowGroupReader::filter(std::size_t index, const ColumnFilter& filter, std::uint64_t* mask, Arena& arena) {
  fetch_pages();
  with_column(index, [&](Column& column) { reader_of(column).filter(filter, mask, arena); });
}

Vector RowGroupReader::read(std::size_t index, const RowSelection& selection, Arena& arena) {
  fetch_pages();
  return with_column(index, [&](Column& column) { return reader_of(column).read(selection, arena); });
}

std::uint64_t RowGroupReader::take_bytes_read() {
  std::uint64_t bytes = 0;
  for (auto& [index, column] : columns_) bytes += column.reader ? column.reader->take_bytes_read() : 0;
  return bytes;
}

FileBytes* RowGroupReader::index_bytes(FileRange index) {
  if (index.offset == 0) return nullptr;
  if (scan_.remote == nullptr) return &bytes_;
  std::shared_ptr<const FetchedRanges> fetched = scan_.remote->indexes();
  if (index.size_bytes == 0 || fetched->from(index.offset).size() < index.size_bytes) return nullptr;
  if (!fetched_indexes_) fetched_indexes_.emplace(*scan_.file.file, scan_.memory).use(std::move(fetched));
  return &*fetched_indexes_;
}

const std::vector<PageLocation>& RowGroupReader::locations_of(Column& column) {
  FileBytes* bytes =
      column.locations.empty() && column.chunk.readable ? index_bytes(column.chunk.offset_index) : nullptr;
  if (bytes != nullptr) column.locations = read_page_locations(column.chunk, *bytes);
  return column.locations;
}

const PageBounds* RowGroupReader::bounds_of(Column& column) {
  FileBytes* bytes = column.bounds ? nullptr : index_bytes(column.chunk.column_index);
  if (bytes != nullptr && locations_of(column).size() > 1) {
    column.bounds.emplace(column.type, column.chunk, column.locations, *bytes);
  }
  return column.bounds ? &*column.bounds : nullptr;
}

ChunkReader& RowGroupReader::reader_of(Column& column) {
  if (!column.reader) {
    column.reader.emplace(column.type, column.chunk, locations_of(column), bytes_, scan_.memory).move_to(morsel_);
  }
  return *column.reader;
}

void RowGroupReader::fetch_pages() {
  if (scan_.remote == nullptr || std::exchange(has_fetched_, true)) return;
  bytes_.use(scan_.remote->pages(row_group_, [&] {
    // A scan may read all of a block that has a candidate.
    RowRanges blocks = wanted_;
    for (RowRange& rows : blocks)
      rows = {rows.first / kBatchRows * kBatchRows, (rows.end + kBatchRows - 1) / kBatchRows * kBatchRows};
    std::vector<FileRange> ranges;
    for (const auto& [index, type] : scan_.columns) {
      with_column(index, [&](Column& column) {
        if (locations_of(column).empty()) return ranges.push_back(column.chunk.pages);
        list_page_bytes(column.chunk, column.locations, blocks, ranges);
      });
    }
    return ranges;
  }));
}

}  // namespace tiercel::parquet
