// Parquet files in memory: written by Tiercel's writer, read as the scan operator would, and damaged.
#pragma once

#include <random>

#include "formats/file_writer.h"
#include "formats/parquet/parquet_source.h"
#include "formats/parquet/parquet_writer.h"
#include "source_reading.h"
#include "types/table_source.h"

namespace tiercel {

struct TestTable {
  Schema schema;
  std::vector<std::vector<Value>> columns;
};

inline Vector vector_of(std::span<const Value> values, const Type& type, Arena& arena) {
  std::vector<VectorPiece> pieces;
  for (const Value& value : values) pieces.push_back({constant_vector(value, arena), 1});
  return concatenate(pieces, {.lane = type.full_lane()}, arena);
}

inline std::string parquet_bytes(const TestTable& table, const std::vector<NamedArgument>& options,
                                 MemoryPool& memory) {
  const auto writer = make_parquet_writer(table.schema, options, "parquet", memory);
  const auto encoder = writer->make_encoder();
  const auto frame = writer->make_frame();
  std::string bytes = frame->begin();
  for (std::size_t row = 0, row_count = table.columns[0].size(); row < row_count;) {
    Arena arena(memory);
    std::vector<Batch> batches;
    for (const std::size_t end = std::min(row + writer->piece_rows(), row_count); row < end;
         row += batches.back().row_count) {
      Batch& batch = batches.emplace_back(Batch{.row_count = std::min(kBatchRows, end - row)});
      for (std::size_t c = 0; c < table.schema.size(); ++c) {
        batch.columns.push_back(
            vector_of(std::span(table.columns[c]).subspan(row, batch.row_count), table.schema[c].type, arena));
      }
    }
    const auto piece = encoder->encode(batches);
    bytes += frame->add(*piece, bytes.size());
    bytes += piece->bytes.view();
  }
  return bytes + frame->finish(bytes.size());
}

// Counts what a remote file would have had to fetch.
class CountingFile final : public File {
 public:
  explicit CountingFile(std::string bytes, bool remote = false) : bytes_(std::move(bytes)), remote_(remote) {}

  const std::string& path() const override { return path_; }
  FileVersion version() const override { return {bytes_.size()}; }
  bool is_remote() const override { return remote_; }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    read_ranges(std::array{ReadRequest{offset, bytes}});
  }
  void read_ranges(std::span<const ReadRequest> requests) const override {
    ++round_trips;
    for (const ReadRequest& request : requests) {
      ASSERT_LE(request.offset + request.bytes.size(), bytes_.size());
      bytes_read += bytes_.copy(reinterpret_cast<char*>(request.bytes.data()), request.bytes.size(), request.offset);
    }
  }

  mutable std::size_t round_trips = 0;
  mutable std::size_t bytes_read = 0;

 private:
  std::string path_ = "counted.parquet";
  std::string bytes_;
  bool remote_;
};

inline std::shared_ptr<const TableSource> open_bytes(std::shared_ptr<const File> file, MemoryPool& memory) {
  return open_parquet_file({std::move(file), {}, local_context(memory)});
}

struct FilteredRows {
  std::vector<Value> values;
  std::size_t morsels_opened = 0;
  ScannedBytes bytes;
};

// SELECT output WHERE filter(tested), with or without the help of statistics, indexes and dictionaries.
inline FilteredRows read_filtered(const TableSource& source, std::size_t tested, const ColumnFilter& filter,
                                  std::size_t output, bool skips, MemoryPool& memory) {
  const auto scan = source.scan({.columns = {tested, output}, .memory = &memory});
  auto reader = scan->make_reader();
  std::vector<std::size_t> morsels(scan->morsel_count());
  std::iota(morsels.begin(), morsels.end(), 0);
  std::erase_if(morsels, [&](std::size_t morsel) {
    return skips && reader->judge(morsel, tested, filter) == ZoneVerdict::kNoRow;
  });
  FilteredRows result;
  for (const std::size_t morsel : scan->refine(morsels)) {
    if (skips && reader->rules_out(morsel, tested, filter)) continue;
    ++result.morsels_opened;
    Arena arena(memory);
    const std::size_t row_count = reader->open(morsel);
    auto* mask = arena.allocate<std::uint64_t>(mask_words(row_count));
    fill_mask(mask, row_count);
    intersect_mask(mask, reader->candidates(), row_count);
    if (!skips || reader->judge(morsel, tested, filter) != ZoneVerdict::kEveryRow)
      reader->filter(tested, filter, mask, row_count, arena);
    for (std::size_t first = 0; first < row_count; first += kBatchRows) {
      const std::size_t extent = std::min(kBatchRows, row_count - first);
      const std::size_t count = count_set_bits(mask + first / 64, extent);
      if (count == 0) continue;
      const Vector values =
          reader->read(output, {count, static_cast<RowIndex>(first), extent, nullptr, mask + first / 64}, arena);
      for (std::size_t i = 0; i < count; ++i)
        result.values.push_back(value_at(values, source.schema()[output].type, i));
    }
  }
  reader.reset();
  result.bytes = *scan->scanned_bytes();
  return result;
}

inline std::string damage(std::string bytes, std::mt19937_64& random) {
  switch (random() % 8) {
    case 0:
      return bytes.substr(0, random() % bytes.size());
    case 1:
      return bytes.erase(random() % bytes.size(), 1 + random() % 40);
    case 2:
      return bytes.replace(random() % (bytes.size() - 5), 5, 5, random() % 2 == 0 ? '\xff' : '\0');
    default:
      for (auto flips = 1 + random() % 3; flips != 0; --flips) {
        char& byte = bytes[random() % bytes.size()];
        byte = static_cast<char>(byte ^ 1 << random() % 8);
      }
      return bytes;
  }
}

}  // namespace tiercel
