#include "formats/parquet/page_decoder.h"

#include <algorithm>

#include "common/error.h"
#include "formats/parquet/compression.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {

PageDecoder::PageDecoder(const ColumnType& column, Codec codec, const Page& page, std::string_view body,
                         const Dictionary* dictionary, MemoryPool& memory)
    : column_(column), dictionary_(dictionary), encoding_(page.header.encoding), rows_left_(page.rows) {
  const PageHeader& header = page.header;
  const std::size_t level_size = header.repetition_level_bytes + header.definition_level_bytes;
  require(level_size <= header.uncompressed_bytes, "a page's levels are longer than the page");
  ByteCursor stored(body);
  stored.take(header.repetition_level_bytes);
  const std::string_view levels = stored.take(header.definition_level_bytes);
  const std::size_t size = header.uncompressed_bytes - level_size;
  std::size_t filled_bytes = size;
  page_ = std::make_shared<Buffer>(
      body.size() < header.compressed_bytes
          ? decompress_snappy_prefix(stored.rest(), size, filled_bytes, memory)
          : decompress(header.is_compressed ? codec : Codec::kNone, stored.rest(), size, memory));
  value_bytes_ = ByteCursor(bytes_of(*page_).substr(0, filled_bytes));
  if (column.optional && header.type == PageType::kDataV2) {
    level_bytes_ = decompress(Codec::kNone, levels, levels.size(), memory);
    levels_ = RunDecoder(bytes_of(level_bytes_), 1);
  } else if (column.optional) {
    if (header.level_encoding != Encoding::kRle) {
      throw Error(ErrorCode::kUnsupported, "definition levels that are not run-length encoded are not supported");
    }
    levels_ = RunDecoder(value_bytes_.take_prefixed(), 1);
  }
}

PageRows PageDecoder::take(RowRange rows, bool most_are_wanted, Arena& arena) {
  Arena discarded(arena.pool());
  while (rows_left_.first < rows.first) {
    discarded.reset();
    take_next(std::min<std::uint64_t>(rows.first - rows_left_.first, kBatchRows), false, discarded);
  }
  return take_next(rows.size(), most_are_wanted, arena);
}

PageRows PageDecoder::take_next(std::size_t row_count, bool most_are_wanted, Arena& arena) {
  const Presence presence = read_levels(row_count, arena);
  const std::size_t count = presence.value_count;
  const bool is_string = column_.type.is_string();
  if (count == 0) {
    return {presence, null_vector(column_.type.is_integral() ? Lane::kInt8 : column_.type.full_lane()), nullptr, arena};
  }
  if (encoding_ == Encoding::kPlain && column_.physical != PhysicalType::kBoolean) {
    const PlainValues plain(column_, value_bytes_, count, arena);
    if (is_string || !most_are_wanted) return {presence, plain, page_, arena};
    // The next column's page can then take this one's memory, while it is still in the cache.
    return {presence, plain.slice(0, count, arena), nullptr, arena};
  }
  require(dictionary_ != nullptr || !uses_dictionary(encoding_),
          "a page refers to a dictionary that is missing or empty");
  if (values_ == nullptr) values_ = make_value_decoder(column_, encoding_, value_bytes_.rest(), dictionary_);
  const Vector values = values_->read(count, arena);
  return {presence, values, is_string && values.is_flat() ? page_ : nullptr, arena};
}

Presence PageDecoder::read_levels(std::size_t row_count, Arena& arena) {
  rows_left_.first += row_count;
  if (!column_.optional || levels_.skip_run_of(1, row_count)) return {row_count, row_count};
  auto* levels = arena.allocate<std::int8_t>(row_count);
  levels_.read(row_count, levels);
  auto* validity = arena.allocate<std::uint64_t>(mask_words(row_count));
  bytes_to_mask(levels, row_count, validity);
  const std::size_t value_count = count_set_bits(validity, row_count);
  if (!column_.nullable && value_count != row_count)
    throw_wrong_statistics("there are NULLs where the file's statistics state none");
  return {row_count, value_count, value_count == row_count ? nullptr : validity};
}

}  // namespace tiercel::parquet
