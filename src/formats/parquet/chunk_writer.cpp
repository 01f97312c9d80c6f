#include "formats/parquet/chunk_writer.h"

#include <algorithm>

#include "common/error.h"
#include "formats/parquet/bloom_filter.h"
#include "formats/parquet/compression.h"
#include "formats/parquet/integer_encoders.h"
#include "formats/parquet/plain_encoder.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {
namespace {

// A page is the least that a reader can skip. One of long strings has fewer rows.
constexpr std::size_t kPageRows = 8 * kBatchRows;
constexpr std::size_t kPageBytes = 1 << 20;
constexpr std::size_t kMaxPageBytes = std::size_t{1500} << 20;  // Its size has 31 bits, even where a codec adds to it.
constexpr std::size_t kMinRowsPerEntry = 4;
constexpr std::size_t kMaxEntries = 1 << 16;
constexpr std::size_t kMaxDictionaryBytes = 4 << 20;

std::size_t string_bytes(Vector strings, std::size_t count) {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < count; ++i) bytes += 4 + strings.values<StringRef>()[i].size();
  return bytes;
}

unsigned code_width(std::size_t entry_count) { return std::max<unsigned>(1, std::bit_width(entry_count - 1)); }

bool is_identifier(const StringRef& text) {
  constexpr std::size_t kMaxIdentifierBytes = 64;
  return text.size() <= kMaxIdentifierBytes && text.view().find(' ') == std::string_view::npos;
}

}  // namespace

class ChunkWriter::Chunk {
 public:
  Chunk(ChunkWriter& writer, const ColumnType& column, Vector rows, std::size_t row_count, PieceBytes& out)
      : writer_(writer), column_(column), out_(out), validity_(rows.validity), row_count_(row_count), values_(rows) {
    value_count_ = validity_ == nullptr ? row_count : count_set_bits(validity_, row_count);
    values_.validity = nullptr;
    if (value_count_ == row_count) {
      validity_ = nullptr;
    } else if (value_count_ != 0) {
      values_ = compress(values_, validity_, row_count, value_count_, writer.arena_);
    }
  }

  WrittenChunk write() {
    written_.bytes.offset = out_.size();
    written_.pages_ascend = column_.type.is_integral();
    if (value_count_ != 0) choose_encoding();
    if (dictionary_) write_dictionary();
    while (next_row_ < row_count_) write_data_page();
    written_.bytes.size_bytes = out_.size() - written_.bytes.offset;
    written_.statistics = summary_.finish(column_, writer_.arena_);
    if (dictionary_) written_.statistics.distinct_count = dictionary_->entry_count;
    if (wants_bloom_filter()) make_filter();
    return std::move(written_);
  }

 private:
  // The one that takes the fewest bytes, where that is clearly fewer than the plain values take.
  void choose_encoding() {
    if (column_.physical == PhysicalType::kBoolean) return;
    std::size_t max_entries = std::min(kMaxEntries, value_count_ / kMinRowsPerEntry);
    if (column_.physical == PhysicalType::kInt32 || column_.physical == PhysicalType::kInt64) {
      const std::size_t bits = sample_delta_bits();
      if (bits * 4 <= column_.value_bytes * 8 * 3) written_.encoding = Encoding::kDeltaBinaryPacked;
      // Codes must be no wider than differences, with a bit to spare for the entries.
      max_entries = std::min(max_entries, (std::size_t{1} << std::min<std::size_t>(bits, 32)) / 2);
    }
    if (max_entries != 0) dictionary_ = build_dictionary(values_, value_count_, max_entries, writer_.arena_);
    if (dictionary_ && column_.type.is_string() &&
        string_bytes(dictionary_->entries, dictionary_->entry_count) > kMaxDictionaryBytes) {
      dictionary_.reset();
    }
    if (dictionary_) {
      written_.encoding = Encoding::kRleDictionary;
    } else {
      values_ = flatten(values_, value_count_, writer_.arena_);
    }
  }

  std::size_t sample_delta_bits() {
    const std::size_t count = std::min<std::size_t>(value_count_, kBatchRows + 1);
    PieceBytes& deltas = emptied(writer_.page_);
    append_deltas(plain_bytes(slice(values_, (value_count_ - count) / 2, count, writer_.arena_), count),
                  column_.value_bytes, deltas);
    return deltas.size() * 8 / count;
  }

  static PieceBytes& emptied(PieceBytes& bytes) {
    bytes.end_at(bytes.data());
    return bytes;
  }

  std::string_view plain_bytes(Vector values, std::size_t count) {
    append_plain(column_, values, count, emptied(writer_.plain_), writer_.page_arena_);
    return writer_.plain_.view();
  }

  void write_dictionary() {
    write_page({.type = PageType::kDictionary, .value_count = dictionary_->entry_count},
               plain_bytes(dictionary_->entries, dictionary_->entry_count));
  }

  // The rows of the next page, and how many of them are not NULL.
  std::pair<std::size_t, std::size_t> measure_page() const {
    const std::size_t max_rows = std::min(kPageRows, row_count_ - next_row_);
    const StringRef* strings =
        column_.type.is_string() && !dictionary_ ? values_.values<StringRef>() + next_value_ : nullptr;
    if (strings == nullptr && validity_ == nullptr) return {max_rows, max_rows};
    std::size_t rows = 0;
    std::size_t values = 0;
    for (std::size_t bytes = 0; rows < max_rows && bytes < kPageBytes; ++rows) {
      const bool is_present = validity_ == nullptr || test_bit(validity_, next_row_ + rows);
      if (strings != nullptr && is_present) bytes += strings[values].size();
      values += is_present ? 1 : 0;
    }
    return {rows, values};
  }

  void write_data_page() {
    writer_.page_arena_.reset();
    const auto [row_count, value_count] = measure_page();
    PieceBytes& page = emptied(writer_.page_);
    append_levels(row_count, page);
    ValueSummary summary;
    summary.add_nulls(row_count - value_count);
    if (dictionary_) {
      append_codes({dictionary_->codes + next_value_, value_count}, page, summary);
    } else {
      append_values(value_count, page, summary);
    }
    const FileRange bytes =
        write_page({.type = PageType::kData, .value_count = row_count, .encoding = written_.encoding}, page.view());
    written_.pages.push_back({{bytes, next_row_}, row_count, summary.finish(column_, writer_.page_arena_)});
    if (value_count != 0) {
      written_.pages_ascend &= last_page_.min <= summary.integers().min && last_page_.max <= summary.integers().max;
      pages_overlap_ |= summary.integers().min < last_page_.max;
      last_page_ = summary.integers();
    }
    summary_.add(summary);
    next_row_ += row_count;
    next_value_ += value_count;
  }

  void append_levels(std::size_t row_count, PieceBytes& page) const {
    page.append("size");
    if (validity_ == nullptr) {
      append_run(1, row_count, 1, page);
    } else {
      auto* levels = writer_.page_arena_.allocate<std::int32_t>(row_count);
      for (std::size_t i = 0; i < row_count; ++i) levels[i] = test_bit(validity_, next_row_ + i) ? 1 : 0;
      append_runs({levels, row_count}, 1, page);
    }
    const auto size = static_cast<std::uint32_t>(page.size() - 4);
    std::memcpy(page.data(), &size, 4);
  }

  void append_codes(std::span<const std::int32_t> codes, PieceBytes& page, ValueSummary& summary) const {
    const std::size_t entry_count = dictionary_->entry_count;
    const unsigned width = code_width(entry_count);
    page.append(std::string(1, static_cast<char>(width)));
    append_runs(codes, width, page);
    if (codes.empty()) return;
    Arena& arena = writer_.page_arena_;
    if (is_integer_lane(dictionary_->entries.lane) || column_.type.is_string()) {
      auto* is_used = arena.allocate_zeroed<std::int8_t>(entry_count);
      for (const std::int32_t code : codes) is_used[code] = 1;
      auto* used = arena.allocate<std::uint64_t>(mask_words(entry_count));
      bytes_to_mask(is_used, entry_count, used);
      const std::size_t used_count = count_set_bits(used, entry_count);
      return summary.add_values(compress(dictionary_->entries, used, entry_count, used_count, arena), used_count);
    }
    // NaNs are counted by the row.
    summary.add_values(
        gather(dictionary_->entries, reinterpret_cast<const RowIndex*>(codes.data()), codes.size(), arena),
        codes.size());
  }

  void append_values(std::size_t count, PieceBytes& page, ValueSummary& summary) {
    if (count == 0) {
      if (written_.encoding == Encoding::kDeltaBinaryPacked) append_deltas({}, column_.value_bytes, page);
      return;
    }
    const Vector values = flatten(slice(values_, next_value_, count, writer_.page_arena_), count, writer_.page_arena_);
    summary.add_values(values, count);
    if (written_.encoding == Encoding::kPlain) return append_plain(column_, values, count, page, writer_.page_arena_);
    append_deltas(plain_bytes(values, count), column_.value_bytes, page);
  }

  FileRange write_page(PageHeader header, std::string_view bytes) {
    if (bytes.size() > kMaxPageBytes) {
      throw Error(ErrorCode::kLimitExceeded,
                  "column \"{}\" has a value of about 1,500 MiB or more, which a Parquet page cannot hold",
                  column_.name);
    }
    const Compression& how = writer_.compression_;
    const std::string_view body =
        compress_page(how.codec, how.level, bytes, writer_.compressed_, writer_.arena_.pool());
    header.uncompressed_bytes = bytes.size();
    header.compressed_bytes = body.size();
    const std::string head = encode_page_header(header);
    const FileRange range{out_.size(), head.size() + body.size()};
    out_.append(head);
    out_.append(body);
    written_.uncompressed_bytes += head.size() + bytes.size();
    return range;
  }

  // A filter pays on keys in no order that miss most of their range, where neither bounds nor a dictionary say much.
  bool wants_bloom_filter() const {
    constexpr std::size_t kMinValues = 1024;
    constexpr std::size_t kMinRangePerValue = 8;
    constexpr std::size_t kSampledStrings = 64;
    if (dictionary_ || value_count_ < kMinValues) return false;
    if (column_.type.is_string()) {
      return std::all_of(values_.values<StringRef>(), values_.values<StringRef>() + kSampledStrings, is_identifier);
    }
    const bool is_in_order = written_.pages.size() > 1 && !pages_overlap_;
    return (column_.type.is_integer() || column_.type == TypeId::kUuid) && !is_in_order &&
           summary_.integers().span() > value_count_ * kMinRangePerValue;
  }

  void make_filter() {
    const std::string filter = make_bloom_filter(column_, plain_bytes(values_, value_count_), value_count_);
    written_.bloom_filter = encode_bloom_header(filter.size()) + filter;
  }

  ChunkWriter& writer_;
  const ColumnType& column_;
  PieceBytes& out_;
  const std::uint64_t* validity_;
  std::size_t row_count_;
  Vector values_;  // Without the NULLs.
  std::size_t value_count_;
  std::optional<CodedValues> dictionary_;

  std::size_t next_row_ = 0;
  std::size_t next_value_ = 0;
  IntegerRange last_page_{kInt128Min, kInt128Min};
  bool pages_overlap_ = false;
  ValueSummary summary_;
  WrittenChunk written_;
};

ChunkWriter::ChunkWriter(Compression compression, MemoryPool& memory)
    : compression_(compression), arena_(memory), page_arena_(memory), page_(memory), plain_(memory) {}

WrittenChunk ChunkWriter::write(const ColumnType& column, Vector rows, std::size_t row_count, PieceBytes& out) {
  arena_.reset();
  return Chunk(*this, column, rows, row_count, out).write();
}

}  // namespace tiercel::parquet
