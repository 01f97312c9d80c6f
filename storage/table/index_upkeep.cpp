#include "storage/table/index_upkeep.h"

#include <algorithm>

#include "storage/table/key_lookup.h"

namespace tiercel {
namespace {

KeyHashes hash_rows(const TableState& table, std::size_t index, std::span<const RowId> rows, Arena& arena) {
  Batch keys = {.row_count = rows.size()};
  for (const std::size_t column : table.shape().indexes[index].columns) {
    keys.columns.push_back(table.fetch(column, rows, arena));
  }
  return hash_keys(keys, arena);
}

class NewHints {
 public:
  NewHints(const TableState& table, std::uint64_t capacity)
      : table_(table),
        format_(HintFormat::for_rows(table.body->end_row)),
        storage_(table.memory().allocate(capacity * sizeof(std::uint64_t))) {}

  void add(std::uint64_t hash, RowId row) { storage_.as<std::uint64_t>()[count_++] = format_.hint(hash, row); }

  void add_to(KeyIndex& index) const {
    index.add(
        {storage_.as<std::uint64_t>(), count_}, format_, table_.body->removed_rows,
        [&](RowId row) { return table_.has_row(row); }, table_.memory());
  }

 private:
  const TableState& table_;
  HintFormat format_;
  Buffer storage_;
  std::size_t count_ = 0;
};

}  // namespace

void index_new_rows(const TableState& table, TableBody& body, std::size_t index, RowId first_row,
                    std::uint64_t row_count) {
  NewHints hints(table, row_count);
  Arena arena(table.memory());
  table.for_each_batch(first_row, body.end_row, arena, [&](std::span<const RowId> rows) {
    const KeyHashes keys = hash_rows(table, index, rows, arena);
    for_each_set_bit(keys.complete, rows.size(), [&](std::size_t i) { hints.add(keys.hashes[i], rows[i]); });
  });
  hints.add_to(body.indexes[index]);
}

void index_updated_rows(const TableState& before, const TableState& table, TableBody& body, std::size_t index,
                        std::span<const RowId> rows) {
  NewHints hints(table, rows.size());
  Arena arena(table.memory());
  for (std::size_t first = 0; first < rows.size(); first += kBatchRows) {
    arena.reset();
    const std::span<const RowId> some = rows.subspan(first, std::min(kBatchRows, rows.size() - first));
    const KeyHashes old_keys = hash_rows(before, index, some, arena);
    const KeyHashes keys = hash_rows(table, index, some, arena);
    for_each_set_bit(keys.complete, some.size(), [&](std::size_t i) {
      if (keys.hashes[i] != old_keys.hashes[i] || !test_bit(old_keys.complete, i)) hints.add(keys.hashes[i], some[i]);
    });
  }
  hints.add_to(body.indexes[index]);
}

}  // namespace tiercel
