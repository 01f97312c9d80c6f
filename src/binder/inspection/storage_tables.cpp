// The table functions that show how a table is stored: storage_info() and sortedness().
#include <algorithm>

#include "binder/inspection/computed_tables.h"
#include "common/interruption.h"
#include "storage/stored_table_source.h"
#include "types/zone_map.h"

namespace tiercel::binding {
namespace {

struct StoredTable {
  explicit StoredTable(const Listing& listing) {
    const Located table = listing.named_table();
    entry = table.entry;
    if (entry->kind != EntryKind::kTable) throw Error(ErrorCode::kInvalidQuery, "\"{}\" is a view", entry->name);
    source = std::dynamic_pointer_cast<const StoredTableSource>(table.transaction->view().table(entry->id)->source());
  }

  std::size_t live_count(std::size_t row_group) const {
    const std::uint64_t* visible = source->visible_rows(row_group);
    const std::size_t row_count = source->stored_row_count(row_group);
    return visible != nullptr ? count_set_bits(visible, row_count) : row_count;
  }

  EntryPtr entry;
  std::shared_ptr<const StoredTableSource> source;
};

struct Bounds {
  Value min;
  Value max;
};

// Text, blobs and nested values are given as blobs, since their bounds may be cut anywhere.
std::optional<Bounds> bounds_of(const StoredSegment& segment, const Type& type) {
  const ZoneMap& zone = segment.zone();
  if (zone.null_count == segment.row_count()) return std::nullopt;
  if (type.is_integral()) return {{Value::integral(type, zone.integers.min), Value::integral(type, zone.integers.max)}};
  if (type.is_floating()) return {{Value::floating(type, zone.floats.min), Value::floating(type, zone.floats.max)}};
  if (!type.is_string()) return std::nullopt;
  return {{Value::blob(std::string(segment.min_text())), Value::blob(std::string(segment.max_text()))}};
}

Cell bound_text(const Value& bound, const Type& type) {
  if (type.is_nested()) return std::nullopt;
  if (!type.is_string() || type == TypeId::kBlob) return bound.to_string();
  std::string_view text = bound.as_string();
  if (text.size() < kTextBoundBytes) return text;
  // Its last character may be incomplete.
  while (text.size() > 1 && (text.back() & 0xC0) == 0x80) text.remove_suffix(1);
  return text.substr(0, text.size() - 1);
}

std::string_view encoding_name(Encoding encoding) {
  constexpr std::string_view kNames[] = {"all_null", "frame_of_reference", "scaled_float",
                                         "plain",    "dictionary_text",    "plain_text"};
  return kNames[static_cast<std::size_t>(encoding)];
}

void list_storage_info(Listing& listing) {
  const StoredTable table(listing);
  const std::vector<ColumnDefinition>& columns = table.entry->table.columns;
  for (std::size_t group = 0; group < table.source->row_group_count(); ++group) {
    const std::size_t row_count = table.source->stored_row_count(group);
    const std::size_t deleted_count = row_count - table.live_count(group);
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const Type& type = columns[column].type;
      const StoredSegmentPtr segment = table.source->segment(group, column);
      const std::optional<Bounds> bounds = bounds_of(*segment, type);
      listing.add({group, columns[column].name, column, type.name(), row_count, deleted_count,
                   segment->zone().null_count, encoding_name(segment->encoding()), segment->size_bytes(),
                   bounds ? bound_text(bounds->min, type) : std::nullopt,
                   bounds ? bound_text(bounds->max, type) : std::nullopt, segment->is_written()});
    }
  }
}

// The zone maps of one column.
class Zones {
 public:
  Zones(std::span<const StoredSegmentPtr> segments, const Type& type) {
    for (const StoredSegmentPtr& segment : segments) {
      const std::size_t null_count = segment->zone().null_count;
      with_nulls_ += null_count != 0 ? 1 : 0;
      if (std::optional<Bounds> bounds = bounds_of(*segment, type)) {
        mins_.push_back(std::move(bounds->min));
        maxes_.push_back(std::move(bounds->max));
      } else if (null_count != segment->row_count()) {
        ++unbounded_;
      }
    }
    std::ranges::sort(mins_, is_less);
    std::ranges::sort(maxes_, is_less);
  }

  std::size_t count_admitting(Value value) const {
    if (value.is_null()) return with_nulls_;
    if (value.type().is_string()) value = Value::blob(value.as_string().substr(0, kTextBoundBytes));
    const auto begun = std::ranges::upper_bound(mins_, value, is_less) - mins_.begin();
    const auto ended = std::ranges::lower_bound(maxes_, value, is_less) - maxes_.begin();
    return unbounded_ + static_cast<std::size_t>(begun - ended);
  }

 private:
  static bool is_less(const Value& a, const Value& b) { return compare(a, b) < 0; }

  std::vector<Value> mins_;
  std::vector<Value> maxes_;
  std::size_t with_nulls_ = 0;
  std::size_t unbounded_ = 0;
};

// The mean over some rows of each row group, weighted by its size. They come from the outlines, so little is read.
std::optional<double> rate_column(const StoredTable& table, std::size_t column, const BindContext& context) {
  constexpr std::size_t kSampleRows = 32 * 1024;
  const std::size_t group_count = table.source->row_group_count();
  if (group_count == 0) return std::nullopt;
  std::vector<StoredSegmentPtr> segments;
  for (std::size_t group = 0; group < group_count; ++group) segments.push_back(table.source->segment(group, column));
  const Type& type = table.entry->table.columns[column].type;
  const Zones zones(segments, type);
  Arena arena(context.memory);
  double total = 0;
  for (std::size_t group = 0; group < group_count; ++group) {
    throw_if_interrupted(context.write.interrupted);
    arena.reset();
    const std::size_t count = std::min({kSampleRows / group_count + 1, kOutlineRows, segments[group]->row_count()});
    const Vector sample = segments[group]->sample(count, group, arena);
    std::size_t admitting = 0;
    for (std::size_t row = 0; row < count; ++row) admitting += zones.count_admitting(value_at(sample, type, row));
    total += static_cast<double>(admitting) / static_cast<double>(count) * static_cast<double>(table.live_count(group));
  }
  return total / table.source->estimated_row_count();
}

void list_sortedness(Listing& listing) {
  const StoredTable table(listing);
  const std::vector<ColumnDefinition>& columns = table.entry->table.columns;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    listing.add({columns[column].name, table.source->row_group_count(), rate_column(table, column, listing.context())});
  }
}

constexpr std::string_view kStorageColumns =
    "row_group_id BIGINT, column_name, column_id BIGINT, segment_type, count BIGINT, deleted_count BIGINT, "
    "null_count BIGINT, encoding, size_bytes BIGINT, min, max, persistent BOOLEAN";

constexpr ComputedTable kTables[] = {
    {"storage_info", kStorageColumns, list_storage_info, ComputedTable::Argument::kRequired},
    {"pragma_storage_info", kStorageColumns, list_storage_info, ComputedTable::Argument::kRequired},
    {"sortedness", "column_name, row_groups BIGINT, row_groups_per_value DOUBLE", list_sortedness,
     ComputedTable::Argument::kRequired},
};

}  // namespace

std::span<const ComputedTable> storage_tables() { return kTables; }

}  // namespace tiercel::binding
