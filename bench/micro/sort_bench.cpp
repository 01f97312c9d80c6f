// Ordering rows on one thread, without copying or gathering them.
#include <benchmark/benchmark.h>

#include "execution/sort/row_order.h"
#include "types/core/hash.h"

namespace tiercel {
namespace {

template <typename MakeValue>
void time_sort(benchmark::State& state, MakeValue make_value) {
  MemoryPool pool;
  Arena arena(pool);
  const auto row_count = static_cast<std::size_t>(state.range(0));
  auto* values = arena.allocate<decltype(make_value(0, arena))>(row_count);
  for (std::size_t row = 0; row < row_count; ++row) values[row] = make_value(row, arena);
  const Vector columns[] = {flat_vector(values)};
  const SortColumn keys[] = {{}};

  const ColumnTable no_columns;
  Scheduler scheduler(1);
  const std::atomic<bool> interrupted = false;
  QueryContext context = {no_columns, pool, scheduler, {}, interrupted};
  for ([[maybe_unused]] auto iteration : state) {
    RowOrder order(columns, keys, row_count, context);
    benchmark::DoNotOptimize(order);
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}

void bench_sort_integers(benchmark::State& state) {
  time_sort(state, [](std::size_t row, Arena&) { return static_cast<std::int32_t>(core::hash_word(row)); });
}
BENCHMARK(bench_sort_integers)->Arg(10)->Arg(10'000)->Arg(5'000'000);

void bench_sort_presorted(benchmark::State& state) {
  time_sort(state, [](std::size_t row, Arena&) { return static_cast<std::int64_t>(row); });
}
BENCHMARK(bench_sort_presorted)->Arg(5'000'000);

void bench_sort_doubles(benchmark::State& state) {
  time_sort(state, [](std::size_t row, Arena&) { return static_cast<double>(core::hash_word(row)); });
}
BENCHMARK(bench_sort_doubles)->Arg(5'000'000);

void bench_sort_urls(benchmark::State& state) {
  time_sort(state, [](std::size_t row, Arena& arena) {
    const std::uint64_t random = core::hash_word(row);
    return copy_string(fmt::format("https://site{}.example/articles/{}", random % 1000, random >> 44), arena);
  });
}
BENCHMARK(bench_sort_urls)->Arg(5'000'000);

}  // namespace
}  // namespace tiercel
