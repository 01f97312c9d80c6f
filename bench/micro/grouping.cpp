// count(*) and sum(value) grouped by one key, from the first row to the last merged group, on one thread.
#include "execution/aggregate/grouping.h"

#include <benchmark/benchmark.h>

#include "types/core/hash.h"

namespace tiercel {
namespace {

constexpr std::size_t kInputRows = 4096 * kBatchRows;

enum class Keys : std::uint8_t { kDense, kSparse, kAscending };

std::int64_t key_of(std::size_t row, Keys kind, std::uint64_t group_count) {
  if (kind == Keys::kAscending) return static_cast<std::int64_t>(row * group_count / kInputRows);
  const std::uint64_t group = core::hash_word(row) % group_count;
  return static_cast<std::int64_t>(kind == Keys::kDense ? group : core::hash_word(group));
}

void drain(Grouping& grouping) {
  const std::unique_ptr<Source> source = grouping.finish();
  const std::size_t morsel_count = source->prepare();
  const std::unique_ptr<MorselStream> stream = source->open();
  Batch batch;
  for (std::size_t morsel = 0; morsel < morsel_count; ++morsel) {
    for (stream->start(morsel); stream->next(batch);) benchmark::DoNotOptimize(batch.columns.data());
  }
}

void group_and_sum(benchmark::State& state, Keys kind) {
  const std::int64_t group_count = state.range(0);
  const ColumnTable columns;
  MemoryPool memory;
  Scheduler scheduler(1);
  const std::atomic<bool> interrupted = false;
  QueryContext context{columns, memory, scheduler, {}, interrupted};

  Arena data(memory);
  auto* keys = data.allocate<std::int64_t>(kInputRows);
  auto* values = data.allocate<std::int16_t>(kInputRows);
  for (std::size_t row = 0; row < kInputRows; ++row) {
    keys[row] = key_of(row, kind, static_cast<std::uint64_t>(group_count));
    values[row] = static_cast<std::int16_t>(row % 1000);
  }

  const IntegerRange key_range = kind == Keys::kDense ? IntegerRange{0, group_count - 1} : lane_range(Lane::kInt64);
  GroupingPlan plan({{TypeId::kBigInt, {.range = key_range, .nullable = false}}}, kInputRows,
                    static_cast<double>(group_count), context);
  plan.add_accumulator({.kind = &kRowCount});
  plan.add_accumulator({.kind = &kIntegerSum,
                        .arguments = {{TypeId::kInteger, {.range = {0, 999}, .nullable = false}}},
                        .argument_columns = {1}});

  Arena scratch(memory);
  Batch batch{.row_count = kBatchRows};
  for ([[maybe_unused]] auto iteration : state) {
    Grouping grouping(plan);
    LocalGrouping& worker = grouping.add_worker();
    for (std::size_t first = 0; first < kInputRows; first += kBatchRows) {
      scratch.reset();
      batch.columns = {flat_vector(keys + first), flat_vector(values + first)};
      worker.add_rows(0, batch, scratch);
    }
    drain(grouping);
  }
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(kInputRows));
}

void group_counts(benchmark::internal::Benchmark* benchmark) {
  for (const std::int64_t count : {4, 20, 1000, 100'000, 500'000, 5'000'000}) benchmark->Arg(count);
  benchmark->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(group_and_sum, dense, Keys::kDense)->Apply(group_counts);
BENCHMARK_CAPTURE(group_and_sum, sparse, Keys::kSparse)->Apply(group_counts);
BENCHMARK_CAPTURE(group_and_sum, ascending, Keys::kAscending)->Apply(group_counts);

}  // namespace
}  // namespace tiercel
