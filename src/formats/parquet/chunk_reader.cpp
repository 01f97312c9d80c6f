#include "formats/parquet/chunk_reader.h"

#include <algorithm>
#include <numeric>

#include "common/error.h"
#include "formats/parquet/compression.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {
namespace {

// A header does not state its size, and statistics can make it long.
constexpr std::size_t kUsualHeaderBytes = 256;
constexpr std::size_t kMaxHeaderBytes = 16 << 20;
constexpr std::size_t kReadAheadBytes = 8 << 10;

std::string_view bytes_of(const Buffer& buffer) { return {buffer.as<char>(), buffer.size()}; }

std::size_t count_values(const std::int32_t* levels, std::size_t row_count) {
  return levels == nullptr ? row_count : static_cast<std::size_t>(std::accumulate(levels, levels + row_count, 0));
}

// Puts the values of successive pages together, with the NULLs between them.
class ColumnAssembler {
 public:
  ColumnAssembler(std::size_t row_count, Arena& arena) : row_count_(row_count), arena_(arena) {}

  void add_rows(const std::int32_t* levels, std::size_t count) {
    if (levels != nullptr && present_ == nullptr) {
      present_ = arena_.allocate<std::int8_t>(row_count_);
      std::memset(present_, 1, row_count_);
    }
    if (levels != nullptr) std::copy_n(levels, count, present_ + rows_added_);
    rows_added_ += count;
  }

  void add_values(Vector values, std::size_t count) {
    pieces_.push_back({values, count});
    value_count_ += count;
  }

  Vector finish(const Type& type) {
    if (value_count_ == 0) return null_vector(type.is_integral() ? Lane::kInt8 : type.full_lane());
    Vector values = join_pieces(type);
    values.stable = false;
    return value_count_ == row_count_ ? values : spread_over_rows(values);
  }

 private:
  // Numbers leave their dictionary, since a narrow value is as cheap as a code and has faster filters.
  Vector join_pieces(const Type& type) {
    ColumnLayout layout{.dictionary = type.is_string() ? pieces_[0].vector.dictionary : nullptr, .nullable = false};
    for (const VectorPiece& piece : pieces_) {
      layout.lane = std::max(layout.lane, piece.vector.value_lane());
      if (!piece.vector.is_dictionary()) layout.dictionary = nullptr;
    }
    if (layout.dictionary != nullptr) layout.lane = layout.dictionary->code_lane();
    return pieces_.size() == 1 ? to_layout(pieces_[0].vector, value_count_, layout, arena_)
                               : concatenate(pieces_, layout, arena_);
  }

  // A NULL row repeats a neighbour's value.
  Vector spread_over_rows(Vector values) {
    auto* sources = arena_.allocate<RowIndex>(row_count_);
    const auto last = static_cast<RowIndex>(value_count_ - 1);
    RowIndex next = 0;
    for (std::size_t row = 0; row < row_count_; ++row) {
      sources[row] = std::min(next, last);
      next += static_cast<RowIndex>(present_[row]);
    }
    auto* validity = arena_.allocate<std::uint64_t>(mask_words(row_count_));
    bytes_to_mask(present_, row_count_, validity);
    Vector spread = gather(values, sources, row_count_, arena_);
    spread.validity = validity;
    return spread;
  }

  std::size_t row_count_;
  Arena& arena_;
  std::vector<VectorPiece> pieces_;
  std::int8_t* present_ = nullptr;  // A byte for each row, once there may be a NULL.
  std::size_t rows_added_ = 0;
  std::size_t value_count_ = 0;
};

}  // namespace

ChunkReader::ChunkReader(const ColumnType& column, const ColumnChunk& chunk, FileWindow& window, MemoryPool& memory)
    : column_(column),
      chunk_(chunk),
      window_(window),
      memory_(memory),
      next_page_offset_(chunk.first_page_offset),
      dictionary_arena_(memory) {
  if (!chunk.readable) throw Error(ErrorCode::kUnsupported, "encrypted and external columns are not supported");
}

Vector ChunkReader::read(std::uint64_t first_row, std::size_t row_count, Arena& arena) {
  skip_to(first_row);
  earlier_pages_.clear();
  ColumnAssembler assembler(row_count, arena);
  for (const std::uint64_t end_row = first_row + row_count; next_row_ < end_row;) {
    find_page_of(next_row_);
    const std::size_t count = std::min(end_row, page_end_row_) - next_row_;
    const std::int32_t* levels = read_levels(count, arena);
    assembler.add_rows(levels, count);
    if (const std::size_t value_count = count_values(levels, count); value_count != 0) {
      const Vector values = read_values(value_count, arena);
      assembler.add_values(values.is_dictionary() ? values : to_sql_values(column_, values, value_count, arena),
                           value_count);
    }
  }
  // The next column's page can then take the same memory, while it is still in the cache.
  if (next_row_ == page_end_row_ && !column_.type.is_string()) page_ = {};
  return assembler.finish(column_.type);
}

void ChunkReader::skip_to(std::uint64_t row) {
  find_page_of(row);
  Arena discarded(memory_);
  while (next_row_ < row) {
    discarded.reset();
    const std::size_t count = std::min<std::uint64_t>(row - next_row_, kBatchRows);
    const std::size_t value_count = count_values(read_levels(count, discarded), count);
    if (value_count != 0) read_values(value_count, discarded);
  }
}

void ChunkReader::find_page_of(std::uint64_t row) {
  while (page_end_row_ <= row) {
    const PageHeader header = read_page_header();
    if (header.type == PageType::kDictionary) {
      load_dictionary(header);
    } else if (header.type != PageType::kIndex) {
      next_row_ = page_end_row_;
      page_end_row_ += header.value_count;
      require(page_end_row_ <= chunk_.value_count, "the pages hold more rows than the row group");
      if (page_end_row_ > row) load_data_page(header);
    }
    next_page_offset_ += header.header_bytes + header.compressed_bytes;
  }
}

// Pages are bounded by the file and the row count, since old writers misstate the size of a chunk.
PageHeader ChunkReader::read_page_header() {
  const std::uint64_t file_end = window_.file().size_bytes();
  require(next_page_offset_ < file_end, "a page lies outside the file");
  for (std::size_t size = kUsualHeaderBytes;; size *= 16) {
    const std::uint64_t end = std::min(next_page_offset_ + size, file_end);
    try {
      return parse_page_header(window_.fetch(next_page_offset_, end, kReadAheadBytes));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCorruptFile || end == file_end || size >= kMaxHeaderBytes) throw;
    }
  }
}

std::string_view ChunkReader::read_page_body(const PageHeader& header) {
  const std::uint64_t begin = next_page_offset_ + header.header_bytes;
  require(header.compressed_bytes <= window_.file().size_bytes() - begin, "a page lies outside the file");
  const std::string_view body = window_.fetch(begin, begin + header.compressed_bytes, kReadAheadBytes);
  require(!header.checksum || *header.checksum == page_checksum(body), "a page fails its checksum");
  return body;
}

void ChunkReader::load_dictionary(const PageHeader& header) {
  require(dictionary_.id == 0, "a column chunk has two dictionaries");
  require(header.encoding == Encoding::kPlain || header.encoding == Encoding::kPlainDictionary,
          "a dictionary has an invalid encoding");
  dictionary_page_ = decompress(chunk_.codec, read_page_body(header), header.uncompressed_bytes, memory_);
  const Vector entries = make_value_decoder(column_, Encoding::kPlain, bytes_of(dictionary_page_), nullptr)
                             ->read(header.value_count, dictionary_arena_);
  dictionary_ = {.id = new_dictionary_id(),
                 .values = to_sql_values(column_, entries, header.value_count, dictionary_arena_),
                 .size = header.value_count};
}

void ChunkReader::load_data_page(const PageHeader& header) {
  if (column_.type.is_string()) earlier_pages_.push_back(std::move(page_));
  page_ = {};
  values_.reset();
  encoding_ = header.encoding;

  ByteCursor body(read_page_body(header));
  const std::size_t level_size = header.repetition_level_bytes + header.definition_level_bytes;
  require(level_size <= header.uncompressed_bytes, "a page's levels are longer than the page");
  body.take(header.repetition_level_bytes);
  const std::string_view levels = body.take(header.definition_level_bytes);
  const Codec codec = header.is_compressed ? chunk_.codec : Codec::kNone;
  page_ = decompress(codec, body.rest(), header.uncompressed_bytes - level_size, memory_);

  ByteCursor page(bytes_of(page_));
  if (column_.optional && header.type == PageType::kDataV2) {
    level_bytes_ = decompress(Codec::kNone, levels, levels.size(), memory_);
    levels_ = RunDecoder(bytes_of(level_bytes_), 1);
  } else if (column_.optional) {
    if (header.level_encoding != Encoding::kRle) {
      throw Error(ErrorCode::kUnsupported, "definition levels that are not run-length encoded are not supported");
    }
    levels_ = RunDecoder(page.take_prefixed(), 1);
  }
  value_bytes_ = page.rest();
}

const std::int32_t* ChunkReader::read_levels(std::size_t row_count, Arena& arena) {
  next_row_ += row_count;
  if (!column_.optional || levels_.skip_run_of(1, row_count)) return nullptr;
  auto* levels = arena.allocate<std::int32_t>(row_count);
  levels_.read(row_count, levels);
  return levels;
}

Vector ChunkReader::read_values(std::size_t value_count, Arena& arena) {
  if (values_ == nullptr) {
    values_ = make_value_decoder(column_, encoding_, value_bytes_, dictionary_.size == 0 ? nullptr : &dictionary_);
  }
  return values_->read(value_count, arena);
}

}  // namespace tiercel::parquet
