// A page is its number of columns, a header for each, and then the sections of each in turn: the validity if there is
// one, the values or the lengths of text, and the text.
#include "execution/spill/page.h"

#include "types/vector_arrays.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr std::size_t kSectionAlignment = alignof(Int128);

struct ColumnHeader {
  const Dictionary* dictionary;
  std::size_t text_bytes;
  Lane lane;  // Of the values, the codes or the lengths.
  bool is_text;
  bool has_validity;
};

std::size_t aligned(std::size_t bytes) { return (bytes + kSectionAlignment - 1) & ~(kSectionAlignment - 1); }
std::size_t headers_bytes(std::size_t count) { return kSectionAlignment + aligned(count * sizeof(ColumnHeader)); }

std::size_t validity_bytes(const ColumnHeader& header, std::size_t row_count) {
  return header.has_validity ? aligned(mask_words(row_count) * sizeof(std::uint64_t)) : 0;
}
std::size_t value_bytes(const ColumnHeader& header, std::size_t row_count) {
  return aligned(row_count * lane_bytes(header.lane));
}

class ColumnWriter {
 public:
  ColumnWriter(const Vector& column, std::size_t row_count, Arena& scratch) : row_count_(row_count) {
    const bool keeps_codes = column.is_dictionary() && column.stable;
    values_ = keeps_codes ? column.codes() : flatten(column, row_count, scratch);
    header_ = {keeps_codes ? column.dictionary : nullptr, 0, values_.lane, values_.lane == Lane::kString,
               values_.validity != nullptr};
    if (header_.is_text) measure_text(scratch);
    if (keeps_codes || !is_integer_lane(values_.lane)) return;
    const IntegerRange range = measure_range(values_, row_count);
    header_.lane = range.empty() ? Lane::kInt8 : lane_for(range);
  }

  const ColumnHeader& header() const { return header_; }
  std::size_t size_bytes() const {
    return validity_bytes(header_, row_count_) + value_bytes(header_, row_count_) + aligned(header_.text_bytes);
  }

  void write(std::byte* out) const {
    if (header_.has_validity) std::memcpy(out, values_.validity, mask_words(row_count_) * sizeof(std::uint64_t));
    out += validity_bytes(header_, row_count_);
    convert_array(values_.data, values_.lane, row_count_, header_.lane, out);
    out += value_bytes(header_, row_count_);
    if (!header_.is_text) return;
    for (std::size_t row = 0; row < row_count_; ++row) {
      std::memcpy(out, texts_[row].data(), static_cast<std::size_t>(lengths()[row]));
      out += lengths()[row];
    }
  }

 private:
  const std::int32_t* lengths() const { return values_.values<std::int32_t>(); }

  void measure_text(Arena& scratch) {
    texts_ = values_.values<StringRef>();
    auto* lengths = scratch.allocate<std::int32_t>(row_count_);
    for (std::size_t row = 0; row < row_count_; ++row) {
      const std::size_t size = values_.is_valid(row) ? texts_[row].size() : 0;
      __builtin_prefetch(texts_[row].data());
      lengths[row] = static_cast<std::int32_t>(size);
      header_.text_bytes += size;
    }
    values_ = flat_vector(lengths, values_.validity);
  }

  std::size_t row_count_;
  ColumnHeader header_{};
  Vector values_;
  const StringRef* texts_ = nullptr;
};

Vector read_text(const Vector& lengths, const std::byte* bytes, std::size_t row_count, Arena& arena) {
  const auto* sizes = to_lane(lengths, row_count, Lane::kInt32, arena).values<std::uint32_t>();
  const auto* next = reinterpret_cast<const char*>(bytes);
  auto* texts = arena.allocate<StringRef>(row_count);
  for (std::size_t row = 0; row < row_count; next += sizes[row++])
    texts[row] = StringRef::from_padded(next, sizes[row]);
  return flat_vector(texts, lengths.validity);
}

}  // namespace

Page write_page(const Batch& batch, TempWriter& writer, Arena& scratch) {
  const std::size_t column_count = batch.columns.size();
  auto* columns = scratch.allocate<ColumnWriter>(column_count);
  Page page{.row_count = batch.row_count};
  std::size_t size = headers_bytes(column_count);
  for (std::size_t c = 0; c < column_count; ++c) {
    size += std::construct_at(columns + c, batch.columns[c], batch.row_count, scratch)->size_bytes();
    page.text_bytes += columns[c].header().text_bytes;
  }
  std::byte* const start = writer.reserve(size);
  std::memcpy(start, &column_count, sizeof(column_count));
  std::byte* next = start + headers_bytes(column_count);
  for (std::size_t c = 0; c < column_count; next += columns[c++].size_bytes()) {
    std::memcpy(start + kSectionAlignment + c * sizeof(ColumnHeader), &columns[c].header(), sizeof(ColumnHeader));
    columns[c].write(next);
  }
  page.bytes = writer.commit(size);
  return page;
}

void Page::read(Batch& batch, Arena& arena) const {
  auto* const start = arena.allocate<std::byte>(bytes.size());
  bytes.read(start);
  batch.row_count = row_count;
  batch.columns.resize(*reinterpret_cast<const std::size_t*>(start));
  const auto* header = reinterpret_cast<const ColumnHeader*>(start + kSectionAlignment);
  const std::byte* next = start + headers_bytes(batch.columns.size());
  for (Vector& column : batch.columns) {
    const auto* validity = header->has_validity ? reinterpret_cast<const std::uint64_t*>(next) : nullptr;
    next += validity_bytes(*header, row_count);
    column = vector_in_layout(next, validity, {header->lane, header->dictionary});
    next += value_bytes(*header, row_count);
    if (header->is_text) column = read_text(column, next, row_count, arena);
    next += aligned((header++)->text_bytes);
  }
}

std::uint64_t count_rows(std::span<const Page> pages) {
  std::uint64_t row_count = 0;
  for (const Page& page : pages) row_count += page.row_count;
  return row_count;
}

void gather_rows(const Batch& batch, std::span<const RowIndex> rows, Batch& gathered, Arena& arena) {
  gathered.row_count = rows.size();
  gathered.columns.clear();
  for (const Vector& column : batch.columns)
    gathered.columns.push_back(gather(column, rows.data(), rows.size(), arena));
}

}  // namespace tiercel
