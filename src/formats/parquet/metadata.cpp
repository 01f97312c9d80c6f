// The field numbers are those of the format's parquet.thrift.
#include "formats/parquet/metadata.h"

#include "formats/parquet/thrift_reader.h"

namespace tiercel::parquet {
namespace {

using Kind = Annotation::Kind;

template <typename Enum>
Enum read_enum(ThriftReader& in) {
  return static_cast<Enum>(in.read_int32());
}

std::size_t read_size32(ThriftReader& in) {
  const std::int32_t size = in.read_int32();
  require(size >= 0, "a page has a negative size");
  return static_cast<std::size_t>(size);
}

// A union is a struct with one field.
int read_union_tag(ThriftReader& in) {
  int tag = 0;
  in.read_struct([&](int id) { tag = id; });
  return tag;
}

Annotation read_logical_type(ThriftReader& in) {
  Annotation annotation;
  in.read_struct([&](int tag) {
    const auto kind = annotation.kind = static_cast<Kind>(tag);
    in.read_struct([&](int id) {
      if (kind == Kind::kDecimal && id == 1) annotation.scale = in.read_int32();
      if (kind == Kind::kDecimal && id == 2) annotation.precision = in.read_int32();
      const bool has_unit = kind == Kind::kTimestamp || kind == Kind::kTime;
      if (has_unit && id == 1) annotation.is_utc = in.read_bool();
      if (has_unit && id == 2) annotation.unit = static_cast<TimeUnit>(read_union_tag(in));
      if (kind == Kind::kInteger && id == 1) annotation.bit_width = in.read_int32();
      if (kind == Kind::kInteger && id == 2) annotation.is_signed = in.read_bool();
    });
  });
  return annotation;
}

Annotation from_converted_type(std::int32_t converted, std::int32_t precision, std::int32_t scale) {
  if (converted >= 11 && converted <= 18) {  // UINT_8 to UINT_64, then INT_8 to INT_64.
    return {.kind = Kind::kInteger, .bit_width = 8 << (converted - 11) % 4, .is_signed = converted >= 15};
  }
  switch (converted) {
    case 0:
      return {Kind::kString};
    case 4:
      return {Kind::kEnum};
    case 5:
      return {Kind::kDecimal, precision, scale};
    case 6:
      return {Kind::kDate};
    case 7:
      return {.kind = Kind::kTime, .unit = TimeUnit::kMillis};
    case 8:
      return {.kind = Kind::kTime, .unit = TimeUnit::kMicros};
    case 9:
      return {.kind = Kind::kTimestamp, .unit = TimeUnit::kMillis};
    case 10:
      return {.kind = Kind::kTimestamp, .unit = TimeUnit::kMicros};
    case 19:
      return {Kind::kJson};
    case 21:
      return {Kind::kInterval};
    default:
      return {};
  }
}

SchemaElement read_schema_element(ThriftReader& in) {
  SchemaElement element;
  std::int32_t converted = -1;
  std::int32_t scale = 0;
  std::int32_t precision = 0;
  bool named = false;
  in.read_struct([&](int id) {
    named |= id == 4;
    if (id == 1) element.type = read_enum<PhysicalType>(in);
    if (id == 2) element.type_length = in.read_int32();
    if (id == 3) element.repetition = read_enum<Repetition>(in);
    if (id == 4) element.name = in.read_bytes();
    if (id == 5) element.child_count = in.read_size();
    if (id == 6) converted = in.read_int32();
    if (id == 7) scale = in.read_int32();
    if (id == 8) precision = in.read_int32();
    if (id == 10) element.annotation = read_logical_type(in);
  });
  require(named, "a column has no name");
  if (element.annotation.kind == Kind::kNone || (element.annotation.kind == Kind::kAlwaysNull && converted >= 0)) {
    element.annotation = from_converted_type(converted, precision, scale);
  }
  return element;
}

void read_statistics(ThriftReader& in, Statistics& statistics) {
  std::optional<std::string_view> min;
  std::optional<std::string_view> max;
  in.read_struct([&](int id) {
    if (id == 1) statistics.max = in.read_bytes();
    if (id == 2) statistics.min = in.read_bytes();
    if (id == 3) statistics.null_count = in.read_integer();
    if (id == 4) statistics.distinct_count = in.read_integer();
    if (id == 5) max = in.read_bytes();
    if (id == 6) min = in.read_bytes();
    if (id == 9) statistics.nan_count = in.read_integer();
  });
  if (!min || !max) return;
  statistics.min = min;
  statistics.max = max;
  statistics.signed_order = false;
}

void read_column_metadata(ThriftReader& in, ColumnChunk& chunk) {
  std::uint64_t data_offset = 0;
  std::uint64_t dictionary_offset = 0;
  in.read_struct([&](int id) {
    if (id == 1) chunk.type = read_enum<PhysicalType>(in);
    if (id == 4) chunk.codec = read_enum<Codec>(in);
    if (id == 5) chunk.value_count = in.read_size();
    if (id == 6) chunk.uncompressed_bytes = in.read_size();
    if (id == 7) chunk.pages.size_bytes = in.read_size();
    if (id == 9) data_offset = in.read_size();
    if (id == 11) dictionary_offset = in.read_size();
    if (id == 12) read_statistics(in, chunk.statistics);
    if (id == 14) chunk.bloom_filter.offset = in.read_size();
    // One writer used this number for something else before the format did.
    if (id == 15 && in.is_at_integer()) chunk.bloom_filter.size_bytes = in.read_size();
  });
  // Some writers give 0 for a page that is absent.
  const bool dictionary_first = dictionary_offset != 0 && (dictionary_offset < data_offset || data_offset == 0);
  chunk.data_page_offset = data_offset;
  chunk.pages.offset = dictionary_first ? dictionary_offset : data_offset;
}

void read_column_chunk(ThriftReader& in, ColumnChunk& chunk) {
  bool has_metadata = false;
  bool elsewhere = false;
  bool encrypted = false;
  in.read_struct([&](int id) {
    has_metadata |= id == 3;
    encrypted |= id == 8;
    if (id == 1) elsewhere = !in.read_bytes().empty();
    if (id == 3) read_column_metadata(in, chunk);
    if (id == 4) chunk.offset_index.offset = in.read_size();
    if (id == 5) chunk.offset_index.size_bytes = in.read_size();
    if (id == 6) chunk.column_index.offset = in.read_size();
    if (id == 7) chunk.column_index.size_bytes = in.read_size();
  });
  require(has_metadata || encrypted, "a column chunk has no metadata");
  chunk.readable = !elsewhere && !encrypted;
}

RowGroup read_row_group(ThriftReader& in, std::size_t expected_chunk_count) {
  RowGroup group;
  group.chunks.reserve(expected_chunk_count);
  in.read_struct([&](int id) {
    if (id == 1) in.read_list([&] { read_column_chunk(in, group.chunks.emplace_back()); });
    if (id == 3) group.row_count = in.read_size();
  });
  require(!group.chunks.empty() || group.row_count == 0, "a row group has no columns");
  return group;
}

void read_page_details(ThriftReader& in, PageType type, PageHeader& header) {
  in.read_struct([&](int id) {
    if (id == 1) header.value_count = read_size32(in);
    if (id == (type == PageType::kDataV2 ? 4 : 2)) header.encoding = read_enum<Encoding>(in);
    if (type == PageType::kData && id == 3) header.level_encoding = read_enum<Encoding>(in);
    if (type != PageType::kDataV2) return;
    if (id == 5) header.definition_level_bytes = read_size32(in);
    if (id == 6) header.repetition_level_bytes = read_size32(in);
    if (id == 7) header.is_compressed = in.read_bool();
  });
}

}  // namespace

std::optional<std::int32_t> converted_type_of(Annotation annotation) {
  constexpr std::int32_t kLastConvertedType = 21;
  annotation.is_utc = false;
  for (std::int32_t converted = 0; converted <= kLastConvertedType && annotation.kind != Kind::kNone; ++converted) {
    if (from_converted_type(converted, annotation.precision, annotation.scale) == annotation) return converted;
  }
  return std::nullopt;
}

FileMetadata parse_file_metadata(std::string_view bytes) {
  FileMetadata metadata;
  ThriftReader in(bytes);
  bool has_row_groups = false;
  in.read_struct([&](int id) {
    has_row_groups |= id == 4;
    if (id == 2) in.read_list([&] { metadata.schema.push_back(read_schema_element(in)); });
    if (id == 4) {
      std::vector<RowGroup>& groups = metadata.row_groups;
      in.read_list([&] { groups.push_back(read_row_group(in, groups.empty() ? 0 : groups.back().chunks.size())); });
    }
    if (id == 6) metadata.created_by = in.read_bytes();
    if (id == 7) in.read_list([&] { metadata.has_known_order.push_back(read_union_tag(in) == 1); });
  });
  require(!metadata.schema.empty() && has_row_groups, "the footer is incomplete");
  return metadata;
}

PageHeader parse_page_header(std::string_view bytes) {
  PageHeader header;
  PageType described = PageType::kIndex;
  ThriftReader in(bytes);
  in.read_struct([&](int id) {
    if (id == 1) header.type = read_enum<PageType>(in);
    if (id == 2) header.uncompressed_bytes = read_size32(in);
    if (id == 3) header.compressed_bytes = read_size32(in);
    if (id == 4) header.checksum = static_cast<std::uint32_t>(in.read_int32());
    if (id == 5) read_page_details(in, described = PageType::kData, header);
    if (id == 7) read_page_details(in, described = PageType::kDictionary, header);
    if (id == 8) read_page_details(in, described = PageType::kDataV2, header);
  });
  require(header.type == described, "a page header does not describe its page");
  header.header_bytes = bytes.size() - in.rest().size();
  return header;
}

std::vector<PageLocation> parse_offset_index(std::string_view bytes) {
  std::vector<PageLocation> pages;
  ThriftReader in(bytes);
  const auto read_location = [&] {
    PageLocation& page = pages.emplace_back();
    in.read_struct([&](int id) {
      if (id == 1) page.bytes.offset = in.read_size();
      if (id == 2) page.bytes.size_bytes = in.read_size();
      if (id == 3) page.first_row = in.read_size();
    });
    require(page.bytes.size_bytes != 0, "a page index lists an empty page");
  };
  in.read_struct([&](int id) {
    if (id == 1) in.read_list(read_location);
  });
  return pages;
}

std::vector<Statistics> parse_column_index(std::string_view bytes, std::span<const std::uint64_t> page_row_counts) {
  constexpr const char* kWrongLength = "a page index does not list each page once";
  std::vector<Statistics> pages(page_row_counts.size(), {.signed_order = false});
  std::vector<bool> only_nulls(pages.size());
  ThriftReader in(bytes);
  in.read_struct([&](int id) {
    if (id > 8 || id < 1 || id == 4 || id == 6 || id == 7) return;
    std::size_t page = 0;
    in.read_list([&] {
      require(page < pages.size(), kWrongLength);
      if (id == 1) only_nulls[page] = in.read_integer() == 1;
      if (id == 2) pages[page].min = in.read_bytes();
      if (id == 3) pages[page].max = in.read_bytes();
      if (id == 5) pages[page].null_count = in.read_integer();
      if (id == 8) pages[page].nan_count = in.read_integer();
      ++page;
    });
    require(page == pages.size(), kWrongLength);
  });
  // Some writers that keep no statistics mark every page as NULL, with a count of -1.
  for (std::size_t page = 0; page < pages.size(); ++page) {
    if (only_nulls[page]) pages[page] = {.null_count = pages[page].null_count.value_or(page_row_counts[page])};
  }
  return pages;
}

BloomHeader parse_bloom_header(std::string_view bytes) {
  BloomHeader header;
  int known_choices = 0;
  ThriftReader in(bytes);
  in.read_struct([&](int id) {
    if (id == 1) header.filter_bytes = read_size32(in);
    if (id >= 2 && id <= 4 && read_union_tag(in) == 1) ++known_choices;
  });
  header.header_bytes = bytes.size() - in.rest().size();
  header.is_known = known_choices == 3;
  return header;
}

}  // namespace tiercel::parquet
