// The parts of Parquet's footer, page headers and page indexes that Tiercel uses, as the file states them. The numbers
// of the enumerators are the format's, and a file may hold others. Views point into the bytes that were parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "common/file_system.h"

namespace tiercel::parquet {

inline constexpr std::string_view kMagic = "PAR1";

enum class PhysicalType : std::int32_t {
  kBoolean,
  kInt32,
  kInt64,
  kInt96,
  kFloat,
  kDouble,
  kByteArray,
  kFixedByteArray
};

enum class Repetition : std::int32_t { kRequired, kOptional, kRepeated };

enum class Codec : std::int32_t { kNone, kSnappy, kGzip, kLzo, kBrotli, kLegacyLz4, kZstd, kLz4 };

enum class Encoding : std::int32_t {
  kPlain = 0,
  kPlainDictionary = 2,
  kRle = 3,
  kDeltaBinaryPacked = 5,
  kDeltaLengthByteArray = 6,
  kDeltaByteArray = 7,
  kRleDictionary = 8,
  kByteStreamSplit = 9,
};

enum class PageType : std::int32_t { kData, kIndex, kDictionary, kDataV2 };

enum class TimeUnit : std::int32_t { kUnknown, kMillis, kMicros, kNanos };

// What a column's bytes mean, from its logical type or else from the older converted type.
struct Annotation {
  enum class Kind : std::int32_t {
    kNone = 0,
    kString = 1,
    kEnum = 4,
    kDecimal = 5,
    kDate = 6,
    kTime = 7,
    kTimestamp = 8,
    kInterval = 9,
    kInteger = 10,
    kAlwaysNull = 11,
    kJson = 12,
    kUuid = 14,
    kFloat16 = 15,
  };

  Kind kind = Kind::kNone;
  std::int32_t precision = 0;
  std::int32_t scale = 0;
  std::int32_t bit_width = 0;
  bool is_signed = true;
  TimeUnit unit = TimeUnit::kUnknown;
  bool is_utc = false;

  bool operator==(const Annotation&) const = default;
};

// The older converted type that says the same, if there is one.
std::optional<std::int32_t> converted_type_of(Annotation annotation);

struct SchemaElement {
  std::string_view name;
  std::optional<PhysicalType> type;
  std::int32_t type_length = 0;
  Repetition repetition = Repetition::kRequired;
  std::uint64_t child_count = 0;
  Annotation annotation;
};

struct Statistics {
  std::optional<std::string_view> min;
  std::optional<std::string_view> max;
  bool signed_order = true;  // They are the deprecated bounds, which compare signed numbers and signed bytes.
  std::optional<std::int64_t> null_count;
  std::optional<std::int64_t> distinct_count;
  std::optional<std::int64_t> nan_count;
};

struct ColumnChunk {
  bool readable = false;  // Its metadata is in the clear, and its pages are in this file.
  PhysicalType type = PhysicalType::kBoolean;
  Codec codec = Codec::kNone;
  std::uint64_t value_count = 0;
  std::uint64_t uncompressed_bytes = 0;
  FileRange pages;  // Old writers misstate the size.
  std::uint64_t data_page_offset = 0;
  Statistics statistics;
  // An offset of 0 says that there is none. Old writers give no size for a Bloom filter.
  FileRange column_index;
  FileRange offset_index;
  FileRange bloom_filter;
};

struct RowGroup {
  std::uint64_t row_count = 0;
  std::vector<ColumnChunk> chunks;  // One for each leaf of the schema.
};

struct FileMetadata {
  std::vector<SchemaElement> schema;  // The tree in preorder.
  std::vector<RowGroup> row_groups;
  std::vector<bool> has_known_order;  // For each leaf, if the file says: its bounds are in the order of its type.
  std::string_view created_by;
};

struct PageHeader {
  PageType type = PageType::kIndex;
  std::size_t header_bytes = 0;
  std::size_t uncompressed_bytes = 0;
  std::size_t compressed_bytes = 0;
  std::optional<std::uint32_t> checksum;
  std::size_t value_count = 0;  // With NULLs.
  Encoding encoding = Encoding::kPlain;
  Encoding level_encoding = Encoding::kRle;
  // In a version 2 page the levels come first, and are never compressed.
  std::size_t repetition_level_bytes = 0;
  std::size_t definition_level_bytes = 0;
  bool is_compressed = true;
};

struct PageLocation {
  FileRange bytes;  // With the header.
  std::uint64_t first_row = 0;
};

struct BloomHeader {
  std::size_t header_bytes = 0;
  std::size_t filter_bytes = 0;
  bool is_known = false;  // Split blocks of xxHash values, not compressed.
};

// All throw kCorruptFile.
FileMetadata parse_file_metadata(std::string_view bytes);
PageHeader parse_page_header(std::string_view bytes);
std::vector<PageLocation> parse_offset_index(std::string_view bytes);
// One entry for each page.
std::vector<Statistics> parse_column_index(std::string_view bytes, std::span<const std::uint64_t> page_row_counts);
BloomHeader parse_bloom_header(std::string_view bytes);

}  // namespace tiercel::parquet
