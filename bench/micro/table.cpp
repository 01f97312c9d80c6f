// Single rows of a large keyed table, below SQL: what storage adds to a prepared insert, lookup, update or delete.
#include "storage/table.h"

#include <benchmark/benchmark.h>

#include "types/core/hash.h"

namespace tiercel {
namespace {

constexpr RowId kRows = 10'000'000;
constexpr std::uint32_t kIndex = 0;

std::int64_t key_of(RowId row) {
  return static_cast<std::int64_t>(core::hash_word(static_cast<std::uint64_t>(row)) >> 8);
}
// Each row once in kRows steps, all over the table.
RowId scattered_row(RowId step) { return step * 7'368'787 % kRows; }

MemoryPool& memory() {
  static MemoryPool pool;
  return pool;
}

const TablePtr& large_table() {
  static const TablePtr table = [&pool = memory()] {
    const TableShape shape = {{{"key", TypeId::kBigInt}, {"value", TypeId::kBigInt}}, {0, 1}, {{kIndex, {0}, true}}};
    std::vector<RowGroupPtr> row_groups;
    Arena arena(pool);
    auto* keys = arena.allocate<std::int64_t>(kRowGroupRows);
    for (RowId first = 0; first < kRows; first += RowId{kRowGroupRows}) {
      const std::size_t count = std::min(kRowGroupRows, static_cast<std::size_t>(kRows - first));
      for (std::size_t i = 0; i < count; ++i) keys[i] = key_of(first + static_cast<RowId>(i));
      const std::vector<std::vector<VectorPiece>> columns(2, {{flat_vector(keys), count}});
      row_groups.push_back(encode_row_group(shape.schema, columns, {&pool}));
    }
    return Table::create(shape, {&pool})->append(std::move(row_groups));
  }();
  return table;
}

// Calls step(table, row, key, arena), where `key` is a batch of the key of that row.
void run_steps(benchmark::State& state, bool on_new_rows, const auto& step) {
  TablePtr table = large_table();
  Arena arena(memory());
  Batch key = {{{}}, 1};
  RowId steps = 0;
  for (auto _ : state) {
    arena.reset();
    const RowId row = on_new_rows ? table->next_row_id() : scattered_row(steps++);
    auto* value = arena.allocate<std::int64_t>(1);
    *value = key_of(row);
    key.columns[0] = flat_vector(value);
    step(table, row, key, arena);
  }
}

void table_look_up(benchmark::State& state) {
  run_steps(state, false, [](TablePtr& table, RowId, const Batch& key, Arena& arena) {
    table->look_up(
        kIndex, key, [&](std::size_t, RowId row) { benchmark::DoNotOptimize(table->fetch(1, {&row, 1}, arena)); },
        arena);
  });
}

void table_append_and_check_key(benchmark::State& state) {
  Batch row = {{{}, {}}, 1};
  run_steps(state, true, [&](TablePtr& table, RowId, const Batch& key, Arena& arena) {
    row.columns[0] = row.columns[1] = key.columns[0];
    table = table->append(row);
    table->look_up(kIndex, key, [](std::size_t, RowId found) { benchmark::DoNotOptimize(found); }, arena);
  });
}

void table_update(benchmark::State& state) {
  run_steps(state, false, [](TablePtr& table, RowId row, const Batch& key, Arena&) {
    const std::size_t column = 1;
    table = table->update({&row, 1}, {&column, 1}, key.columns);
  });
}

void table_remove(benchmark::State& state) {
  run_steps(state, false, [](TablePtr& table, RowId row, const Batch&, Arena&) {
    RowIdSet rows;
    rows.insert({&row, 1});
    table = table->remove(rows);
  });
}

BENCHMARK(table_look_up)->Iterations(1'000'000);
BENCHMARK(table_append_and_check_key)->Iterations(1'000'000);
BENCHMARK(table_update)->Iterations(200'000);
BENCHMARK(table_remove)->Iterations(200'000);

}  // namespace
}  // namespace tiercel
