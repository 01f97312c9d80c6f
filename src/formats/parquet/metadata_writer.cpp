// The field numbers are those of the format's parquet.thrift.
#include "formats/parquet/metadata_writer.h"

#include <algorithm>

#include "common/error.h"
#include "formats/parquet/thrift_writer.h"

namespace tiercel::parquet {
namespace {

using Kind = Annotation::Kind;
constexpr int kElement = ThriftWriter::kElement;

void write_logical_type(ThriftWriter& out, const Annotation& annotation) {
  out.write_struct(static_cast<int>(annotation.kind), [&] {
    if (annotation.kind == Kind::kDecimal) {
      out.write_int32(1, annotation.scale);
      out.write_int32(2, annotation.precision);
    } else if (annotation.kind == Kind::kTime || annotation.kind == Kind::kTimestamp) {
      out.write_bool(1, annotation.is_utc);
      out.write_choice(2, static_cast<int>(annotation.unit));
    } else if (annotation.kind == Kind::kInteger) {
      out.write_byte(1, annotation.bit_width);
      out.write_bool(2, annotation.is_signed);
    }
  });
}

void write_schema_element(ThriftWriter& out, const SchemaElement& element) {
  const Annotation& annotation = element.annotation;
  if (element.type) out.write_int32(1, *element.type);
  if (element.type_length != 0) out.write_int32(2, element.type_length);
  out.write_int32(3, element.repetition);
  out.write_bytes(4, element.name);
  if (!element.type) out.write_int32(5, element.child_count);
  if (const auto converted = converted_type_of(annotation)) out.write_int32(6, *converted);
  if (annotation.kind == Kind::kDecimal) {
    out.write_int32(7, annotation.scale);
    out.write_int32(8, annotation.precision);
  }
  // An interval has only a converted type.
  if (annotation.kind != Kind::kNone && annotation.kind != Kind::kInterval) {
    out.write_struct(10, [&] { write_logical_type(out, annotation); });
  }
}

void write_statistics(ThriftWriter& out, const WrittenStatistics& statistics) {
  out.write_int64(3, statistics.null_count);
  if (statistics.distinct_count) out.write_int64(4, *statistics.distinct_count);
  // Readers that know nothing of the count of NaNs take the bounds to hold every value.
  if (const auto& bounds = statistics.bounds; bounds && statistics.nan_count.value_or(0) == 0) {
    out.write_bytes(5, bounds->max);
    out.write_bytes(6, bounds->min);
    out.write_bool(7, bounds->is_max_exact);
    out.write_bool(8, bounds->is_min_exact);
  }
  if (statistics.nan_count) out.write_int64(9, *statistics.nan_count);
}

void write_column_metadata(ThriftWriter& out, const SchemaElement& column, Codec codec, const WrittenChunk& chunk,
                           std::uint64_t row_count) {
  const bool has_dictionary = chunk.encoding == Encoding::kRleDictionary;
  std::vector<Encoding> encodings = {Encoding::kRle, chunk.encoding};
  std::vector<PageType> page_types = {PageType::kData};
  if (has_dictionary) encodings.push_back(Encoding::kPlain);
  if (has_dictionary) page_types.push_back(PageType::kDictionary);
  out.write_int32(1, *column.type);
  out.write_list(2, ThriftKind::kInt32, encodings, [&](Encoding encoding) { out.write_int32(kElement, encoding); });
  out.write_list(3, ThriftKind::kBytes, std::span(&column.name, 1),
                 [&](std::string_view name) { out.write_bytes(kElement, name); });
  out.write_int32(4, codec);
  out.write_int64(5, row_count);
  out.write_int64(6, chunk.uncompressed_bytes);
  out.write_int64(7, chunk.bytes.size_bytes);
  out.write_int64(9, chunk.pages.front().location.bytes.offset);
  if (has_dictionary) out.write_int64(11, chunk.bytes.offset);
  out.write_struct(12, [&] { write_statistics(out, chunk.statistics); });
  out.write_structs(13, page_types, [&](PageType type) {
    out.write_int32(1, type);
    out.write_int32(2, type == PageType::kData ? chunk.encoding : Encoding::kPlain);
    out.write_int32(3, type == PageType::kData ? chunk.pages.size() : 1);
  });
  if (chunk.bloom_filter_bytes.size_bytes == 0) return;
  out.write_int64(14, chunk.bloom_filter_bytes.offset);
  out.write_int32(15, chunk.bloom_filter_bytes.size_bytes);
}

// Nothing if a page has values but no bounds that hold them all.
std::string encode_column_index(const WrittenChunk& chunk) {
  const auto is_described = [](const WrittenPage& page) {
    return (page.statistics.bounds && page.statistics.nan_count.value_or(0) == 0) ||
           page.statistics.null_count == page.row_count;
  };
  if (!std::ranges::all_of(chunk.pages, is_described)) return "";
  ThriftWriter out;
  const auto write_each = [&](int id, ThriftKind kind, auto write) {
    out.write_list(id, kind, chunk.pages, [&](const WrittenPage& page) { write(page.statistics); });
  };
  using Page = const WrittenStatistics&;
  write_each(1, ThriftKind::kTrue, [&](Page page) { out.write_bool(kElement, !page.bounds); });
  write_each(2, ThriftKind::kBytes, [&](Page page) { out.write_bytes(kElement, page.bounds ? page.bounds->min : ""); });
  write_each(3, ThriftKind::kBytes, [&](Page page) { out.write_bytes(kElement, page.bounds ? page.bounds->max : ""); });
  out.write_int32(4, chunk.pages_ascend ? 1 : 0);
  write_each(5, ThriftKind::kInt64, [&](Page page) { out.write_int64(kElement, page.null_count); });
  if (chunk.statistics.nan_count)
    write_each(8, ThriftKind::kInt64, [&](Page page) { out.write_int64(kElement, *page.nan_count); });
  return out.finish();
}

std::string encode_offset_index(const WrittenChunk& chunk) {
  ThriftWriter out;
  out.write_structs(1, chunk.pages, [&](const WrittenPage& page) {
    out.write_int64(1, page.location.bytes.offset);
    out.write_int32(2, page.location.bytes.size_bytes);
    out.write_int64(3, page.location.first_row);
  });
  return out.finish();
}

class FileEnd {
 public:
  FileEnd(std::span<const SchemaElement> columns, Codec codec, std::span<const WrittenRowGroup> row_groups,
          std::uint64_t offset)
      : columns_(columns), codec_(codec), row_groups_(row_groups), offset_(offset) {}

  std::string encode() {
    // A reader can then fetch a row group's offset indexes, or all the indexes of one kind, in one piece.
    column_indexes_ = append_for_each_chunk(encode_column_index);
    offset_indexes_ = append_for_each_chunk(encode_offset_index);
    const std::string footer = encode_footer();
    if (!std::in_range<std::int32_t>(footer.size())) {
      throw Error(ErrorCode::kLimitExceeded, "a Parquet footer may have up to 2 GiB").hint("raise row_group_size");
    }
    const auto size = static_cast<std::uint32_t>(footer.size());
    return std::move(bytes_.append(footer).append(reinterpret_cast<const char*>(&size), sizeof(size)).append(kMagic));
  }

 private:
  std::vector<FileRange> append_for_each_chunk(std::string (*encode_index)(const WrittenChunk&)) {
    std::vector<FileRange> ranges;
    for (const WrittenRowGroup& group : row_groups_) {
      for (const WrittenChunk& chunk : group.chunks) {
        const std::string index = encode_index(chunk);
        ranges.push_back({offset_ + bytes_.size(), index.size()});
        bytes_ += index;
      }
    }
    return ranges;
  }

  std::string encode_footer() {
    std::vector<SchemaElement> schema = {{.name = "schema", .child_count = columns_.size()}};
    schema.insert(schema.end(), columns_.begin(), columns_.end());
    std::uint64_t row_count = 0;
    for (const WrittenRowGroup& group : row_groups_) row_count += group.row_count;
    out_.write_int32(1, 2);
    out_.write_structs(2, schema, [&](const SchemaElement& element) { write_schema_element(out_, element); });
    out_.write_int64(3, row_count);
    out_.write_structs(4, row_groups_, [&](const WrittenRowGroup& group) { write_row_group(group); });
    out_.write_bytes(6, "tiercel version " TIERCEL_VERSION);
    out_.write_list(7, ThriftKind::kStruct, columns_,
                    [&](const SchemaElement& /*column*/) { out_.write_choice(kElement, 1); });
    return out_.finish();
  }

  void write_row_group(const WrittenRowGroup& group) {
    std::uint64_t uncompressed_bytes = 0;
    out_.write_structs(1, group.chunks, [&](const WrittenChunk& chunk) {
      const SchemaElement& column = columns_[next_chunk_ % columns_.size()];
      uncompressed_bytes += chunk.uncompressed_bytes;
      out_.write_int64(2, 0);
      out_.write_struct(3, [&] { write_column_metadata(out_, column, codec_, chunk, group.row_count); });
      write_range(4, offset_indexes_[next_chunk_]);
      write_range(6, column_indexes_[next_chunk_++]);
    });
    out_.write_int64(2, uncompressed_bytes);
    out_.write_int64(3, group.row_count);
    out_.write_int64(5, group.chunks.front().bytes.offset);
    out_.write_int64(6, group.chunks.back().bytes.end() - group.chunks.front().bytes.offset);
  }

  void write_range(int id, FileRange range) {
    if (range.size_bytes == 0) return;
    out_.write_int64(id, range.offset);
    out_.write_int32(id + 1, range.size_bytes);
  }

  std::span<const SchemaElement> columns_;
  Codec codec_;
  std::span<const WrittenRowGroup> row_groups_;
  std::uint64_t offset_;
  std::string bytes_;
  std::vector<FileRange> column_indexes_;
  std::vector<FileRange> offset_indexes_;
  std::size_t next_chunk_ = 0;
  ThriftWriter out_;
};

}  // namespace

std::string encode_page_header(const PageHeader& header) {
  ThriftWriter out;
  out.write_int32(1, header.type);
  out.write_int32(2, header.uncompressed_bytes);
  out.write_int32(3, header.compressed_bytes);
  out.write_struct(header.type == PageType::kData ? 5 : 7, [&] {
    out.write_int32(1, header.value_count);
    out.write_int32(2, header.encoding);
    if (header.type != PageType::kData) return;
    out.write_int32(3, header.level_encoding);
    out.write_int32(4, header.level_encoding);
  });
  return out.finish();
}

std::string encode_bloom_header(std::size_t filter_bytes) {
  ThriftWriter out;
  out.write_int32(1, filter_bytes);
  for (const int id : {2, 3, 4}) out.write_choice(id, 1);
  return out.finish();
}

std::string encode_file_end(std::span<const SchemaElement> columns, Codec codec,
                            std::span<const WrittenRowGroup> row_groups, std::uint64_t offset) {
  return FileEnd(columns, codec, row_groups, offset).encode();
}

}  // namespace tiercel::parquet
