#include "formats/parquet/parquet_writer.h"

#include "common/error.h"
#include "formats/option_values.h"
#include "formats/parquet/chunk_writer.h"
#include "formats/parquet/written_column.h"
#include "formats/source_support.h"

namespace tiercel {
namespace parquet {
namespace {

struct WriterOptions {
  Compression compression;
  std::size_t row_group_rows = 60 * kBatchRows;
};

Codec codec_option(const NamedArgument& option) {
  constexpr Codec kCodecs[] = {Codec::kSnappy, Codec::kZstd,   Codec::kGzip, Codec::kLz4,
                               Codec::kLz4,    Codec::kBrotli, Codec::kNone, Codec::kNone};
  return kCodecs[option_choice(option, {"snappy", "zstd", "gzip", "lz4", "lz4_raw", "brotli", "uncompressed", "none"})];
}

int level_option(const NamedArgument& option, Codec codec) {
  if (codec != Codec::kZstd && codec != Codec::kGzip && codec != Codec::kBrotli) {
    throw Error(ErrorCode::kInvalidArgument, "compression_level needs the compression zstd, gzip or brotli");
  }
  const int least = codec == Codec::kZstd ? -131'072 : 0;
  const int greatest = codec == Codec::kZstd ? 22 : codec == Codec::kGzip ? 9 : 11;
  const std::int64_t level = option_integer(option, least);
  if (level > greatest) throw_bad_option(option, fmt::format("an integer from {} to {}", least, greatest));
  return static_cast<int>(level);
}

WriterOptions parse_options(const std::vector<NamedArgument>& options) {
  constexpr std::int64_t kMaxRowGroupRows = 1 << 30;
  WriterOptions parsed;
  const NamedArgument* level = nullptr;
  for (const NamedArgument& option : options) {
    if (option.name == "compression" || option.name == "codec") {
      parsed.compression.codec = codec_option(option);
    } else if (option.name == "compression_level") {
      level = &option;
    } else if (option.name == "row_group_size") {
      parsed.row_group_rows = static_cast<std::size_t>(std::min(option_integer(option, 1), kMaxRowGroupRows));
    } else {
      throw Error(ErrorCode::kUnsupported, "writing Parquet does not support the option \"{}\"", option.name);
    }
  }
  if (level != nullptr) parsed.compression.level = level_option(*level, parsed.compression.codec);
  return parsed;
}

struct RowGroupPiece final : FilePiece {
  using FilePiece::FilePiece;

  WrittenRowGroup row_group;  // Its offsets count from the piece's start.
};

class Encoder final : public PieceEncoder {
 public:
  Encoder(std::span<const WrittenColumn> columns, Compression compression, MemoryPool& memory)
      : columns_(columns), chunks_(compression, memory), arena_(memory) {}

  std::unique_ptr<FilePiece> encode(std::span<const Batch> batches) override {
    auto piece = std::make_unique<RowGroupPiece>(arena_.pool());
    piece->bytes.room(last_piece_bytes_ + last_piece_bytes_ / 16);
    WrittenRowGroup& group = piece->row_group;
    for (const Batch& batch : batches) group.row_count += batch.row_count;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      arena_.reset();
      const Vector rows = columns_[column].collect(batches, column, group.row_count, arena_);
      group.chunks.push_back(chunks_.write(columns_[column].stored(), rows, group.row_count, piece->bytes));
    }
    last_piece_bytes_ = piece->bytes.size();
    return piece;
  }

 private:
  std::span<const WrittenColumn> columns_;
  ChunkWriter chunks_;
  Arena arena_;
  std::size_t last_piece_bytes_ = 0;
};

class Frame final : public FileFrame {
 public:
  Frame(std::span<const WrittenColumn> columns, Codec codec) : codec_(codec) {
    for (const WrittenColumn& column : columns) elements_.push_back(column.element());
  }

  std::string begin() override { return std::string(kMagic); }

  std::string add(FilePiece& piece, std::uint64_t offset) override {
    // Bloom filters are kept together, so that a reader of a remote file gets many with one request.
    constexpr std::size_t kMaxHeldFilterBytes = 16 << 20;
    std::string filters = held_filter_bytes_ > kMaxHeldFilterBytes ? take_filters(offset) : "";
    offset += filters.size();
    for (WrittenChunk& chunk :
         row_groups_.emplace_back(std::move(static_cast<RowGroupPiece&>(piece).row_group)).chunks) {
      chunk.bytes.offset += offset;
      for (WrittenPage& page : chunk.pages) page.location.bytes.offset += offset;
      held_filter_bytes_ += chunk.bloom_filter.size();
    }
    return filters;
  }

  std::string finish(std::uint64_t offset) override {
    std::string bytes = take_filters(offset);
    return bytes += encode_file_end(elements_, codec_, row_groups_, offset + bytes.size());
  }

 private:
  // Column by column, since a query tests one.
  std::string take_filters(std::uint64_t offset) {
    std::string filters;
    for (std::size_t column = 0; column < elements_.size(); ++column) {
      for (WrittenRowGroup& group : std::span(row_groups_).subspan(first_held_)) {
        WrittenChunk& chunk = group.chunks[column];
        chunk.bloom_filter_bytes = {offset + filters.size(), chunk.bloom_filter.size()};
        filters += std::exchange(chunk.bloom_filter, {});
      }
    }
    first_held_ = row_groups_.size();
    held_filter_bytes_ = 0;
    return filters;
  }

  std::vector<SchemaElement> elements_;
  Codec codec_;
  std::vector<WrittenRowGroup> row_groups_;
  std::size_t first_held_ = 0;  // The first row group whose Bloom filters are not yet written.
  std::size_t held_filter_bytes_ = 0;
};

class ParquetWriter final : public FileWriter {
 public:
  ParquetWriter(Schema schema, WriterOptions options, MemoryPool& memory)
      : schema_(std::move(schema)), options_(options), memory_(memory) {
    make_names_unique(schema_);
    for (const Field& field : schema_) columns_.emplace_back(field);
  }

  std::size_t piece_rows() const override { return options_.row_group_rows; }
  std::unique_ptr<PieceEncoder> make_encoder() const override {
    return std::make_unique<Encoder>(columns_, options_.compression, memory_);
  }
  std::unique_ptr<FileFrame> make_frame() const override {
    return std::make_unique<Frame>(columns_, options_.compression.codec);
  }

 private:
  Schema schema_;
  WriterOptions options_;
  MemoryPool& memory_;
  std::vector<WrittenColumn> columns_;
};

}  // namespace
}  // namespace parquet

std::unique_ptr<FileWriter> make_parquet_writer(const Schema& schema, const std::vector<NamedArgument>& options,
                                                std::string_view /*extension*/, MemoryPool& memory) {
  return std::make_unique<parquet::ParquetWriter>(schema, parquet::parse_options(options), memory);
}

}  // namespace tiercel
