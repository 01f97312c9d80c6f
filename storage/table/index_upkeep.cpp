#include "storage/table/index_upkeep.h"

#include <algorithm>
#include <numeric>

#include "storage/table/key_lookup.h"
#include "storage/table/tasks.h"

namespace tiercel {
namespace {

constexpr std::size_t kTaskRows = 16 * kBatchRows;

KeyHashes hash_rows(const TableState& table, std::size_t index, std::span<const RowId> rows, Arena& arena) {
  Batch keys = {.row_count = rows.size()};
  for (const std::size_t column : table.shape().indexes[index].columns) {
    keys.columns.push_back(table.fetch(column, rows, arena));
  }
  return hash_keys(keys, arena);
}

// Task i calls make_hints(i, next, arena), which writes up to capacities[i] hints at `next` and moves it on.
void add_hints(const TableState& table, std::span<const std::size_t> capacities, KeyIndex& target, Scheduler* scheduler,
               FunctionRef<void(std::size_t, std::uint64_t*&, Arena&)> make_hints) {
  std::vector<std::size_t> starts(capacities.size() + 1);
  std::partial_sum(capacities.begin(), capacities.end(), starts.begin() + 1);
  const Buffer storage = table.memory().allocate(starts.back() * sizeof(std::uint64_t));
  auto* hints = storage.as<std::uint64_t>();
  std::vector<std::uint64_t*> ends(capacities.size());
  run_tasks(starts.back() > kTaskRows ? scheduler : nullptr, capacities.size(), [&](std::size_t task) {
    Arena arena(table.memory());
    std::uint64_t* next = hints + starts[task];
    make_hints(task, next, arena);
    ends[task] = next;
  });
  std::uint64_t* end = hints;
  for (std::size_t task = 0; task < capacities.size(); ++task) {
    end = end == hints + starts[task] ? ends[task] : std::copy(hints + starts[task], ends[task], end);
  }
  target.add(
      {hints, end}, HintFormat::for_rows(table.body->end_row), table.body->removed_rows,
      [&](RowId row) { return table.has_row(row); }, table.memory(), scheduler);
}

}  // namespace

void index_new_rows(const TableState& table, std::size_t index, RowId first_row, KeyIndex& target,
                    Scheduler* scheduler) {
  const RowGroupList& groups = table.body->groups;
  const std::size_t first_group = groups.index_of(first_row);
  std::vector<std::size_t> capacities;
  for (std::size_t i = first_group; i < groups.size(); ++i) {
    capacities.push_back(std::min(groups[i]->live_count(), static_cast<std::size_t>(groups[i]->end_id() - first_row)));
  }
  const HintFormat format = HintFormat::for_rows(table.body->end_row);
  add_hints(table, capacities, target, scheduler, [&](std::size_t task, std::uint64_t*& next, Arena& arena) {
    const RowGroup& group = *groups[first_group + task];
    table.for_each_batch(std::max(first_row, group.first_id), group.end_id(), arena, [&](std::span<const RowId> rows) {
      const KeyHashes keys = hash_rows(table, index, rows, arena);
      for_each_set_bit(keys.complete, rows.size(),
                       [&](std::size_t i) { *next++ = format.hint(keys.hashes[i], rows[i]); });
    });
  });
}

void index_updated_rows(const TableState& before, const TableState& table, std::size_t index,
                        std::span<const RowId> rows, KeyIndex& target, Scheduler* scheduler) {
  std::vector<std::size_t> capacities;
  for (std::size_t first = 0; first < rows.size(); first += kTaskRows) {
    capacities.push_back(std::min(kTaskRows, rows.size() - first));
  }
  const HintFormat format = HintFormat::for_rows(table.body->end_row);
  add_hints(table, capacities, target, scheduler, [&](std::size_t task, std::uint64_t*& next, Arena& arena) {
    for (std::size_t done = 0; done < capacities[task]; done += kBatchRows) {
      arena.reset();
      const std::span<const RowId> some =
          rows.subspan(task * kTaskRows + done, std::min(kBatchRows, capacities[task] - done));
      const KeyHashes old_keys = hash_rows(before, index, some, arena);
      const KeyHashes keys = hash_rows(table, index, some, arena);
      for_each_set_bit(keys.complete, some.size(), [&](std::size_t i) {
        if (keys.hashes[i] != old_keys.hashes[i] || !test_bit(old_keys.complete, i))
          *next++ = format.hint(keys.hashes[i], some[i]);
      });
    }
  });
}

}  // namespace tiercel
