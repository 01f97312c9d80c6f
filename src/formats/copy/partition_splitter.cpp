#include "formats/copy/partition_splitter.h"

#include <unordered_map>

#include "formats/files/hive_partitions.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// The same bytes exactly for rows that have the same stored value, or the same code.
void append_key(const Vector& column, std::size_t row, std::string& key) {
  key += column.is_valid(row) ? 'v' : 'n';
  if (!column.is_valid(row)) return;
  if (column.is_constant()) row = 0;
  if (column.lane != Lane::kString) {
    key.append(column.values<char>() + row * lane_bytes(column.lane), lane_bytes(column.lane));
    return;
  }
  const std::string_view text = column.values<StringRef>()[row].view();
  const auto size = static_cast<std::uint32_t>(text.size());
  key.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(text);
}

std::string folder_of(const CopyTarget& target, std::span<const Vector> columns, std::size_t row, MemoryPool& memory) {
  std::string folder;
  for (const std::size_t column : target.partition_columns) {
    const Field& field = target.schema[column];
    folder += hive_folder_name(field.name, value_at(columns[column], field.type, row), memory) + '/';
  }
  return folder;
}

}  // namespace

std::vector<PartitionRows> split_into_partitions(const CopyTarget& target, std::span<const Vector> columns,
                                                 std::size_t row_count, MemoryPool& memory) {
  std::vector<PartitionRows> partitions;
  std::unordered_map<std::string, std::size_t> numbers;
  std::string key;
  auto last = numbers.end();
  for (std::size_t row = 0; row < row_count; ++row) {
    key.clear();
    for (const std::size_t column : target.partition_columns) append_key(columns[column], row, key);
    if (last == numbers.end() || last->first != key) last = numbers.try_emplace(key, partitions.size()).first;
    if (last->second == partitions.size()) partitions.push_back({folder_of(target, columns, row, memory)});
    partitions[last->second].rows.push_back(static_cast<RowIndex>(row));
  }
  return partitions;
}

}  // namespace tiercel
