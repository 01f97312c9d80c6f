#include "formats/parquet/statistics_trust.h"

#include <algorithm>
#include <charconv>

namespace tiercel::parquet {
namespace {

using Version = std::pair<int, int>;

// From a text such as "parquet-mr version 1.8.1 (build 4aba4da)". One that names no version is the oldest.
Version version_of(std::string_view created_by) {
  constexpr std::string_view kLead = " version ";
  Version version;
  const std::size_t lead = created_by.find(kLead);
  if (lead == std::string_view::npos) return version;
  const char* const end = created_by.data() + created_by.size();
  const char* const dot = std::from_chars(created_by.data() + lead + kLead.size(), end, version.first).ptr;
  if (dot != end) std::from_chars(dot + 1, end, version.second);
  return version;
}

bool is_older(const FileMetadata& metadata, std::string_view writer, Version mended) {
  return metadata.created_by.starts_with(writer) && version_of(metadata.created_by) < mended;
}

bool has_dictionary(const ColumnType& column, const FileMetadata& metadata) {
  return std::ranges::any_of(metadata.row_groups, [&](const RowGroup& group) {
    return group.chunks[column.leaf].pages.offset != group.chunks[column.leaf].data_page_offset;
  });
}

bool misstates_bounds(const ColumnType& column, const FileMetadata& metadata) {
  const Conversion conversion = column.conversion;
  // It describes a chunk by its first page.
  if (metadata.created_by.starts_with("Arrow2")) return true;
  // It orders a categorical column by its categories.
  if (metadata.created_by.starts_with("fastparquet")) return has_dictionary(column, metadata);
  // It merges the bounds of pages in the order of the physical type.
  if (is_older(metadata, "Polars", {2, 2})) {
    return conversion == Conversion::kUnsigned || conversion == Conversion::kBigEndianDecimal ||
           conversion == Conversion::kFloat16;
  }
  return is_older(metadata, "parquet-cpp", {6, 0}) && conversion == Conversion::kBigEndianDecimal;
}

// Each of these may count too few.
bool miscounts_nulls(const ColumnType& column, const FileMetadata& metadata) {
  return metadata.created_by.starts_with("Arrow2") || is_older(metadata, "parquet-mr", {1, 10}) ||
         (is_older(metadata, "parquet-cpp", {6, 0}) && column.physical >= PhysicalType::kByteArray);
}

}  // namespace

// Signed numbers have always had one order. Anything else is trusted only if the file names the order that it used.
void settle_trust(ColumnType& column, const FileMetadata& metadata) {
  if (!column.unsupported.empty()) return;
  column.trusts_null_count = !miscounts_nulls(column, metadata);
  const bool states_order = column.leaf < metadata.has_known_order.size();
  if ((states_order && !metadata.has_known_order[column.leaf]) || misstates_bounds(column, metadata)) return;
  column.trusts_signed_bounds =
      column.physical < PhysicalType::kByteArray && column.conversion != Conversion::kUnsigned;
  column.trusts_bounds = column.trusts_signed_bounds || states_order;
}

}  // namespace tiercel::parquet
