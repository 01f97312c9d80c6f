#include "formats/parquet/chunk_reader.h"

#include <algorithm>

#include "common/error.h"
#include "formats/parquet/compression.h"
#include "formats/parquet/value_conversion.h"
#include "types/filter_kernels.h"
#include "types/mask_bits.h"
#include "types/text_filter.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {
namespace {

// Below this share of the rows, picking values out costs less than decoding them all with SIMD.
bool is_most(std::size_t wanted_count, std::size_t row_count) { return wanted_count * 8 >= row_count; }

bool passes_no_code(const ColumnFilter& on_codes) {
  const auto* range = std::get_if<IntegerRange>(&on_codes);
  return range != nullptr && range->empty();
}

// Bits [first, first + count) as a mask of their own.
std::uint64_t* shifted_mask(const std::uint64_t* mask, std::size_t first, std::size_t count, Arena& arena) {
  auto* shifted = arena.allocate_zeroed<std::uint64_t>(mask_words(count));
  copy_bits(mask, first, count, shifted, 0);
  return shifted;
}

// The rows, which are in order, counted from `origin`.
RowSelection selection_of(std::span<const RowIndex> rows, std::size_t origin, Arena& arena) {
  auto* shifted = arena.allocate<RowIndex>(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) shifted[i] = static_cast<RowIndex>(rows[i] - origin);
  return {rows.size(), shifted[0], std::size_t{rows.back()} - rows.front() + 1, shifted};
}

Vector join_pieces(std::span<const VectorPiece> pieces, Arena& arena) {
  ColumnLayout layout;
  bool all_coded = true;
  for (const VectorPiece& piece : pieces) {
    layout.lane = std::max(layout.lane, piece.vector.value_lane());
    if (piece.vector.is_dictionary()) layout.dictionary = piece.vector.dictionary;
    all_coded &= !piece.vector.is_flat();
  }
  if (!all_coded) layout.dictionary = nullptr;
  if (layout.dictionary != nullptr) layout.lane = layout.dictionary->code_lane();
  return concatenate(pieces, layout, arena);
}

}  // namespace

ChunkReader::ChunkReader(const ColumnType& column, const ColumnChunk& chunk, std::vector<PageLocation> locations,
                         FileBytes& bytes, MemoryPool& memory)
    : column_(column),
      codec_(chunk.codec),
      pages_(chunk, std::move(locations), bytes),
      memory_(memory),
      dictionary_arena_(memory),
      morsel_arena_(memory) {
  if (!chunk.readable) throw Error(ErrorCode::kUnsupported, "encrypted and external columns are not supported");
}

void ChunkReader::move_to(RowRange rows) {
  parts_.clear();
  morsel_arena_.reset();
  pages_.forget_before(rows.first);
  morsel_ = rows;
}

Vector ChunkReader::read(const RowSelection& selection, Arena& arena) {
  Part& part = part_at(selection.first);
  const bool in_one_part = selection.first + selection.extent <= part.first + part.count;
  RowSelection within = selection;
  within.first -= static_cast<RowIndex>(part.first);
  if (part.first != 0) within.rows = nullptr;
  const bool can_shift = within.contiguous() || within.mask != nullptr || within.rows != nullptr;
  Vector values = in_one_part && can_shift ? read_part(part, within, arena) : read_across_parts(selection, arena);
  values.stable = false;
  return values;
}

// Numbers leave their dictionary, since a narrow value is as cheap as a code.
Vector ChunkReader::read_part(Part& part, const RowSelection& selection, Arena& arena) {
  constexpr std::size_t kMinTellingRows = 256;
  const bool wants_most = is_most(selection.count, std::max(selection.extent, std::min(part.count, kMinTellingRows)));
  const PageRows* start = wants_most || part.rows ? nullptr : load_start(part, selection);
  const Vector values = (start != nullptr ? *start : load(part, wants_most)).select(selection, arena);
  if (!values.is_dictionary() || column_.type.is_string()) return values;
  const Vector flat = flatten(values, selection.count, arena);
  return entries_are_in_range_ ? flat : checked_and_narrowed(column_, flat, selection.count, arena);
}

Vector ChunkReader::read_across_parts(const RowSelection& selection, Arena& arena) {
  std::vector<VectorPiece> pieces;
  for (std::span rows(selected_rows(selection, arena), selection.count); !rows.empty();) {
    Part& part = part_at(rows.front());
    const auto count = static_cast<std::size_t>(std::ranges::lower_bound(rows, part.first + part.count) - rows.begin());
    pieces.push_back({read_part(part, selection_of(rows.first(count), part.first, arena), arena), count});
    rows = rows.subspan(count);
  }
  return pieces.size() == 1 ? pieces[0].vector : join_pieces(pieces, arena);
}

void ChunkReader::filter(const ColumnFilter& filter, std::uint64_t* mask, Arena& arena) {
  const std::size_t row_count = morsel_.size();
  const std::size_t live_count = count_set_bits(mask, row_count);
  std::optional<ColumnFilter> code_filter;
  for (std::size_t row = 0; row < row_count;) {
    const std::uint64_t rest_of_word = mask[row / 64] >> row % 64;
    if (rest_of_word == 0) {
      row += 64 - row % 64;
      continue;
    }
    Part& part = part_at(row + std::countr_zero(rest_of_word));
    const bool has_whole_words = part.first % 64 == 0 && (part.count % 64 == 0 || part.first + part.count == row_count);
    std::uint64_t* live = has_whole_words ? mask + part.first / 64 : shifted_mask(mask, part.first, part.count, arena);
    const bool coded = uses_dictionary(part.page.header.encoding);
    if (coded && !code_filter) code_filter = on_codes(filter, live_count, arena);
    if (!coded || !code_filter) {
      load(part, is_most(count_set_bits(live, part.count), part.count)).filter(filter, live, arena);
    } else if (passes_no_code(*code_filter)) {
      clear_mask(live, part.count);
    } else {
      load(part, true).filter_codes(*code_filter, live, arena);
    }
    if (!has_whole_words) copy_bits(live, 0, part.count, mask, part.first);
    row = part.first + part.count;
  }
}

std::optional<ColumnFilter> ChunkReader::on_codes(const ColumnFilter& filter, std::size_t row_count, Arena& arena) {
  const std::optional<Page>& page = pages_.dictionary_page();
  if (std::holds_alternative<IsNull>(filter) || !page || page->header.value_count > row_count) return std::nullopt;
  return dictionary() == nullptr ? std::nullopt : std::optional(filter_on_codes(filter, dictionary_, arena));
}

bool ChunkReader::dictionary_rules_out(const ColumnFilter& filter) {
  constexpr std::size_t kMinRowsPerEntry = 8;
  const std::optional<ColumnFilter> code_filter = on_codes(filter, morsel_.size() / kMinRowsPerEntry, morsel_arena_);
  if (!code_filter || !passes_no_code(*code_filter)) return false;
  for (std::size_t row = 0; row < morsel_.size();) {
    const Part& part = part_at(row);
    if (!uses_dictionary(part.page.header.encoding)) return false;
    row += part.count;
  }
  return true;
}

ChunkReader::Part& ChunkReader::part_at(std::size_t row) {
  const auto found = parts_.upper_bound(row);
  if (found != parts_.end() && found->second.first <= row) return found->second;
  const Page page = pages_.find(morsel_.first + row);
  const std::size_t first = std::max(page.rows.first, morsel_.first) - morsel_.first;
  const std::size_t end = std::min(page.rows.end, morsel_.end) - morsel_.first;
  return parts_.emplace_hint(found, end, Part{page, first, end - first})->second;
}

const PageRows& ChunkReader::load(Part& part, bool most_are_wanted) {
  if (part.rows) return *part.rows;
  const RowRange rows{morsel_.first + part.first, morsel_.first + part.first + part.count};
  std::optional<PageDecoder> own;
  const bool continues =
      decoder_ && decoder_->rows_left().end == part.page.rows.end && decoder_->rows_left().first <= rows.first;
  std::optional<PageDecoder>& decoder = continues || rows.end < part.page.rows.end ? decoder_ : own;
  if (!continues) {
    const Dictionary* entries = uses_dictionary(part.page.header.encoding) ? dictionary() : nullptr;
    decoder.emplace(column_, codec_, part.page, read_body(part.page), entries, memory_);
  }
  part.rows = decoder->take(rows, most_are_wanted, morsel_arena_);
  if (decoder->rows_left().size() == 0) decoder.reset();
  return *part.rows;
}

const PageRows* ChunkReader::load_start(Part& part, const RowSelection& selection) {
  constexpr std::size_t kMaxSelectedRows = 16;
  constexpr std::size_t kMarginBytes = 16 << 10;
  const std::size_t count = selection.first + selection.extent;
  if (part.first_rows) return count <= part.first_rows->row_count() ? &*part.first_rows : nullptr;
  const Page& page = part.page;
  const PageHeader& header = page.header;
  const bool is_in_row_order = header.encoding == Encoding::kPlain || uses_dictionary(header.encoding);
  if (selection.count > kMaxSelectedRows || part.count != page.rows.size() || !is_in_row_order ||
      codec_ != Codec::kSnappy || !header.is_compressed || header.checksum) {
    return nullptr;
  }
  const std::size_t size = header.compressed_bytes * count / part.count + header.compressed_bytes / 16 + kMarginBytes;
  if (size >= header.compressed_bytes) return nullptr;
  const Dictionary* entries = uses_dictionary(header.encoding) ? dictionary() : nullptr;
  bytes_read_ += header.header_bytes + size;
  try {
    PageDecoder decoder(column_, codec_, page, pages_.read_start_of_body(page, size), entries, memory_);
    return &part.first_rows.emplace(decoder.take({page.rows.first, page.rows.first + count}, false, morsel_arena_));
  } catch (const Error& error) {
    // The rows took more than their share of the bytes. If there is damage, the whole page will show it.
    if (error.code() != ErrorCode::kCorruptFile) throw;
    return nullptr;
  }
}

std::string_view ChunkReader::read_body(const Page& page) {
  bytes_read_ += page.header.header_bytes + page.header.compressed_bytes;
  return pages_.read_body(page);
}

const Dictionary* ChunkReader::dictionary() {
  if (dictionary_.size != 0) return &dictionary_;
  const std::optional<Page>& page = pages_.dictionary_page();
  if (!page || page->header.value_count == 0) return nullptr;
  const PageHeader& header = page->header;
  require(header.encoding == Encoding::kPlain || header.encoding == Encoding::kPlainDictionary,
          "a dictionary has an invalid encoding");
  dictionary_bytes_ = decompress(codec_, read_body(*page), header.uncompressed_bytes, memory_);
  ByteCursor bytes(bytes_of(dictionary_bytes_));
  const std::size_t count = header.value_count;
  // Statistics say nothing of entries that no row uses, so values are checked against them as they are read.
  ColumnType column = column_;
  if (column.type.is_integral()) column.range = column.type.range();
  const Vector entries =
      column.physical == PhysicalType::kBoolean
          ? make_value_decoder(column, Encoding::kPlain, bytes.rest(), nullptr)->read(count, dictionary_arena_)
          : PlainValues(column, bytes, count, dictionary_arena_).slice(0, count, dictionary_arena_);
  entries_are_in_range_ = !column.type.is_integral() || column_.range.contains(measure_range(entries, count));
  dictionary_ = {.id = new_dictionary_id(), .values = entries, .size = count};
  return &dictionary_;
}

}  // namespace tiercel::parquet
