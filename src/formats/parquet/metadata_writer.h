// Writes what metadata.h reads: page headers, Bloom filters, page indexes and the footer.
#pragma once

#include "formats/parquet/value_summary.h"

namespace tiercel::parquet {

struct WrittenPage {
  PageLocation location;
  std::uint64_t row_count = 0;
  WrittenStatistics statistics;
};

struct WrittenChunk {
  Encoding encoding = Encoding::kPlain;
  FileRange bytes;  // Its dictionary, if it has one, and then its data pages.
  std::uint64_t uncompressed_bytes = 0;
  std::vector<WrittenPage> pages;
  bool pages_ascend = false;
  WrittenStatistics statistics;
  std::string bloom_filter;  // With its header, until it is written.
  FileRange bloom_filter_bytes;
};

struct WrittenRowGroup {
  std::uint64_t row_count = 0;
  std::vector<WrittenChunk> chunks;
};

std::string encode_page_header(const PageHeader& header);
std::string encode_bloom_header(std::size_t filter_bytes);
// The page indexes, the footer and the end of the file, all of which start at `offset`. The columns are flat.
std::string encode_file_end(std::span<const SchemaElement> columns, Codec codec,
                            std::span<const WrittenRowGroup> row_groups, std::uint64_t offset);

}  // namespace tiercel::parquet
