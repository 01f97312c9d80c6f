// A table beside a plain map of its rows. Each change is made to both, and check() compares them in every way in which
// a table can be read.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "storage/stored_table_source.h"
#include "test_tables.h"

namespace tiercel::test {

using Row = std::vector<Value>;

struct ModelTable {
  TablePtr table;
  std::map<RowId, Row> rows;
  RowId next_row_id = 0;

  const Schema& schema() const { return table->shape().schema; }
  std::vector<RowId> ids() const {
    std::vector<RowId> result;
    for (const auto& [id, row] : rows) result.push_back(id);
    return result;
  }
};

inline Batch to_batch(const Schema& schema, std::span<const Row> rows, Arena& arena) {
  Batch batch = {.row_count = rows.size()};
  for (std::size_t column = 0; column < schema.size(); ++column) {
    Column values;
    for (const Row& row : rows) values.push_back(row[column]);
    batch.columns.push_back(to_vector(schema[column].type, values, arena));
  }
  return batch;
}

class ModelChecker {
 public:
  ModelChecker(const ModelTable& model, Random& random, MemoryPool& memory)
      : model_(model), table_(*model.table), ids_(model.ids()), random_(random), memory_(memory), arena_(memory) {}

  void check() {
    ASSERT_EQ(table_.row_count(), ids_.size());
    ASSERT_EQ(table_.next_row_id(), model_.next_row_id);
    check_ids();
    for (const IndexShape& index : table_.shape().indexes) check_index(index);
    for (std::size_t column = 0; column < model_.schema().size(); ++column) {
      SCOPED_TRACE("column " + model_.schema()[column].name);
      check_fetch(column);
      if (random_.below(3) != 0) continue;  // Statistics must also catch up after several changes.
      check_statistics(column);
      check_scan(column);
      check_segments(column);
    }
  }

 private:
  const Row& random_row() { return model_.rows.at(ids_[random_.below(ids_.size())]); }

  void check_ids() {
    std::vector<RowId> listed(model_.next_row_id + 1);
    listed.resize(table_.list_rows(0, model_.next_row_id + 5, listed.data()));
    ASSERT_EQ(listed, ids_);
    for (int i = 0; i < 30; ++i) {
      const RowId row = random_.below(model_.next_row_id + 4) - 2;
      ASSERT_EQ(table_.has_row(row), model_.rows.contains(row)) << row;
    }
  }

  void check_fetch(std::size_t column) {
    std::vector<RowId> rows;
    while (!ids_.empty() && rows.size() < 40) {
      const std::size_t first = random_.below(ids_.size());
      for (std::size_t i = first; i < std::min<std::size_t>(ids_.size(), first + random_.below(5)); ++i)
        rows.push_back(ids_[i]);
    }
    const Vector values = table_.fetch(column, rows, arena_);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      ASSERT_TRUE(value_at(values, model_.schema()[column].type, i) == model_.rows.at(rows[i])[column]) << rows[i];
    }
  }

  // Looks for the keys of some rows, and for keys that are put together from several.
  void check_index(const IndexShape& index) {
    if (ids_.empty()) return;
    Schema schema;
    for (const std::size_t column : index.columns) schema.push_back(model_.schema()[column]);
    std::vector<Row> keys(1 + random_.below(4));
    std::multiset<std::pair<std::size_t, RowId>> expected;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const Row& origin = random_row();
      for (const std::size_t column : index.columns) keys[i].push_back((i == 3 ? random_row() : origin)[column]);
      for (const auto& [id, row] : model_.rows) {
        bool is_equal = true;
        for (std::size_t part = 0; part < schema.size() && is_equal; ++part) {
          const Value& value = row[index.columns[part]];
          is_equal = !value.is_null() && !keys[i][part].is_null() && compare(value, keys[i][part]) == 0;
        }
        if (is_equal) expected.emplace(i, id);
      }
    }
    std::multiset<std::pair<std::size_t, RowId>> found;
    table_.look_up(
        index.id, to_batch(schema, keys, arena_), [&](std::size_t i, RowId row) { found.emplace(i, row); }, arena_);
    ASSERT_EQ(found, expected) << "index " << index.id;
  }

  void check_statistics(std::size_t column) {
    const ColumnStatistics statistics = table_.source()->statistics(column);
    const Type& type = model_.schema()[column].type;
    std::set<std::uint64_t> hashes;
    const Value* previous = nullptr;
    bool holds = true;
    for (const auto& [id, row] : model_.rows) {
      const Value& value = row[column];
      if (value.is_null()) {
        holds &= statistics.facts.nullable && !statistics.unique && !statistics.ascending;
        continue;
      }
      if (type.is_integral()) holds &= statistics.facts.range.contains(value.as_integral());
      if (type.is_string()) holds &= value.as_string().size() <= statistics.facts.max_string_bytes;
      if (statistics.unique) holds &= hashes.insert(value.hash()).second;
      if (statistics.ascending && previous != nullptr) holds &= compare(*previous, value) <= 0;
      previous = &value;
    }
    ASSERT_TRUE(holds);
    ASSERT_LE(table_.source()->sample(column).row_count, kBatchRows);
  }

  static ColumnFilter equality_with(const Value& value) {
    if (value.is_null() || value.type().id() == TypeId::kInterval) return IsNull{!value.is_null()};
    if (value.type().is_string()) return TextSet{{value.as_string()}};
    if (value.type().is_floating()) return FloatRange{value.as_floating(), value.as_floating()};
    return IntegerRange{value.as_integral(), value.as_integral()};
  }

  static bool passes(const ColumnFilter& filter, const Value& wanted, const Value& value) {
    if (const auto* is_null = std::get_if<IsNull>(&filter)) return value.is_null() != is_null->negated;
    return !value.is_null() && compare(value, wanted) == 0;
  }

  void check_scan(std::size_t column) {
    std::vector<std::pair<RowId, Value>> expected;
    for (const auto& [id, row] : model_.rows) expected.emplace_back(id, row[column]);
    ASSERT_TRUE(scan(column, nullptr) == expected);
    if (ids_.empty()) return;
    const Value wanted = random_row()[column];
    const ColumnFilter filter = equality_with(wanted);
    std::erase_if(expected, [&](const auto& entry) { return !passes(filter, wanted, entry.second); });
    ASSERT_TRUE(scan(column, &filter) == expected) << wanted.to_string();
  }

  std::vector<std::pair<RowId, Value>> scan(std::size_t column, const ColumnFilter* filter) {
    const std::size_t row_id_column = model_.schema().size();
    std::vector<std::pair<RowId, Value>> result;
    const auto visit = [&](MorselReader& reader, std::size_t morsel, std::size_t, std::size_t row_count) {
      const ZoneVerdict verdict = filter != nullptr ? reader.judge(morsel, column, *filter) : ZoneVerdict::kEveryRow;
      if (verdict == ZoneVerdict::kNoRow) return;
      auto* mask = arena_.allocate<std::uint64_t>(mask_words(row_count));
      fill_mask(mask, row_count);
      intersect_mask(mask, reader.candidates(), row_count);
      if (verdict == ZoneVerdict::kSomeRows) reader.filter(column, *filter, mask, row_count, arena_);
      for (std::size_t first = 0; first < row_count; first += kBatchRows) {
        const std::size_t extent = std::min(kBatchRows, row_count - first);
        const RowSelection rows = {count_set_bits(mask + first / 64, extent), static_cast<RowIndex>(first), extent,
                                   nullptr, mask + first / 64};
        if (rows.count == 0) continue;
        const Vector ids = reader.read(row_id_column, rows, arena_);
        const Vector values = reader.read(column, rows, arena_);
        for (std::size_t i = 0; i < rows.count; ++i) {
          result.emplace_back(value_at(ids, TypeId::kBigInt, i).as_integral(),
                              value_at(values, model_.schema()[column].type, i));
        }
      }
    };
    for_each_morsel(*table_.source(), 1 + random_.below(2), memory_, visit, {column, row_id_column});
    return result;
  }

  // One row of each row group, as a backend that reads whole segments sees it.
  void check_segments(std::size_t column) {
    const auto& source = dynamic_cast<const StoredTableSource&>(*table_.source());
    const auto read = [&](std::size_t group, std::size_t index, std::size_t position) {
      const Type& type = source.schema()[index].type;
      const SegmentPtr segment = source.segment(group, index)->pin();
      return value_at(segment->read(0, RowSelection::range(position, 1), {.lane = type.full_lane()}, arena_), type, 0);
    };
    for (std::size_t group = 0; group < source.row_group_count(); ++group) {
      const std::size_t position = random_.below(source.stored_row_count(group));
      const auto row =
          model_.rows.find(static_cast<RowId>(read(group, model_.schema().size(), position).as_integral()));
      const std::uint64_t* visible = source.visible_rows(group);
      ASSERT_EQ(visible == nullptr || test_bit(visible, position), row != model_.rows.end());
      ASSERT_TRUE(row == model_.rows.end() || read(group, column, position) == row->second[column]);
    }
  }

  const ModelTable& model_;
  const Table& table_;
  std::vector<RowId> ids_;
  Random& random_;
  MemoryPool& memory_;
  Arena arena_;
};

}  // namespace tiercel::test
