// Parquet's Bloom filters: blocks of 32 bytes, in each of whose eight words a value's hash sets one bit.
#pragma once

#include "formats/parquet/column_type.h"
#include "formats/parquet/file_bytes.h"
#include "types/column_filter.h"

namespace tiercel::parquet {

inline constexpr std::size_t kBloomBlockBytes = 32;

// The filter for values in the PLAIN encoding, in which about one test in a hundred wrongly passes.
std::string make_bloom_filter(const ColumnType& column, std::string_view plain, std::size_t distinct_count);

// The hashes of the values that pass a filter, if they are few and can be listed.
std::optional<std::vector<std::uint64_t>> hashes_that_pass(const ColumnType& column, const ColumnFilter& filter,
                                                           MemoryPool& memory);
bool bloom_filter_rules_out(FileRange filter, std::span<const std::uint64_t> hashes, FileBytes& bytes);

}  // namespace tiercel::parquet
