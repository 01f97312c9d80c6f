// Tables built from plain lists of values, and read back into them.
#pragma once

#include <functional>
#include <vector>

#include "storage/row_group.h"
#include "types/core/hash.h"

namespace tiercel::test {

using Column = std::vector<Value>;

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed << 32) {}
  std::uint64_t next() { return core::hash_word(++state_); }
  std::int64_t below(std::uint64_t limit) { return static_cast<std::int64_t>(next() % limit); }

 private:
  std::uint64_t state_;
};

// Flat, in the type's full lane.
inline Vector to_vector(const Type& type, std::span<const Value> values, Arena& arena) {
  auto* validity = arena.allocate_zeroed<std::uint64_t>(mask_words(values.size()));
  return dispatch_lane(type.full_lane(), [&]<typename T>(T) {
    T* data = arena.allocate_zeroed<T>(values.size());
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (values[row].is_null()) continue;
      set_bit(validity, row);
      if constexpr (std::is_same_v<T, StringRef>) {
        data[row] = copy_string(values[row].as_string(), arena);
      } else if constexpr (std::is_same_v<T, Interval>) {
        data[row] = values[row].as_interval();
      } else if constexpr (std::is_floating_point_v<T>) {
        data[row] = static_cast<T>(values[row].as_floating());
      } else {
        data[row] = static_cast<T>(values[row].as_integral());
      }
    }
    return flat_vector(data, validity);
  });
}

inline RowGroupPtr to_row_group(const Type& type, std::span<const Value> values, MemoryPool& memory) {
  Arena arena(memory);
  const std::vector<VectorPiece> pieces = {{to_vector(type, values, arena), values.size()}};
  return encode_row_group({{"c", type}}, {&pieces, 1}, {&memory});
}

inline TablePtr to_table(const Type& type, std::span<const Value> values, MemoryPool& memory) {
  std::vector<RowGroupPtr> row_groups;
  for (std::size_t first = 0; first < values.size(); first += kRowGroupRows) {
    row_groups.push_back(
        to_row_group(type, values.subspan(first, std::min(kRowGroupRows, values.size() - first)), memory));
  }
  return Table::create({{{"c", type}}, {0}}, {&memory})->append(std::move(row_groups));
}

// Calls visit(reader, morsel, first_row, row_count) for each morsel, once it is open.
inline void for_each_morsel(const TableSource& table, std::size_t thread_count, MemoryPool& memory,
                            const std::function<void(MorselReader&, std::size_t, std::size_t, std::size_t)>& visit,
                            const std::vector<std::size_t>& columns = {0}) {
  const std::unique_ptr<SourceScan> scan = table.scan({columns, thread_count, &memory});
  std::vector<std::size_t> morsels;
  while (morsels.size() < scan->morsel_count()) morsels.push_back(morsels.size());
  morsels = scan->refine(morsels);
  const std::unique_ptr<MorselReader> reader = scan->make_reader();
  std::size_t first_row = 0;
  for (const std::size_t morsel : morsels) {
    const std::size_t row_count = reader->open(morsel);
    visit(*reader, morsel, first_row, row_count);
    first_row += row_count;
  }
}

inline Column read_all(const TableSource& table, MemoryPool& memory) {
  Column result;
  for_each_morsel(table, 2, memory, [&](MorselReader& reader, std::size_t, std::size_t, std::size_t row_count) {
    for (std::size_t first = 0; first < row_count; first += kBatchRows) {
      Arena arena(memory);
      const auto rows = RowSelection::range(first, std::min(kBatchRows, row_count - first));
      const Vector vector = reader.read(0, rows, arena);
      for (std::size_t i = 0; i < rows.count; ++i) result.push_back(value_at(vector, table.schema()[0].type, i));
    }
  });
  return result;
}

}  // namespace tiercel::test
