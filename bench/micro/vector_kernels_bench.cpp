// The shared kernels over one batch. TIERCEL_SIMD chooses the level.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <string>

#include "types/vector_hash.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Many different masks, so that the branch predictor cannot learn one.
constexpr std::size_t kMaskCount = 256;

struct Inputs {
  MemoryPool pool;
  Arena arena{pool};

  const std::uint64_t* masks(std::int64_t per_mille) {
    auto* words = arena.allocate_zeroed<std::uint64_t>(mask_words(kMaskCount * kBatchRows));
    for (std::size_t bit = 0; bit < kMaskCount * kBatchRows; ++bit) {
      if (core::hash_word(bit) % 1000 < static_cast<std::uint64_t>(per_mille)) set_bit(words, bit);
    }
    return words;
  }

  Vector integers(std::int64_t lane, std::size_t count = kBatchRows) {
    return dispatch_integer_lane(static_cast<Lane>(lane), [&]<typename T>(T) {
      T* values = arena.allocate<T>(count);
      for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<T>(core::hash_word(i) % 100);
      return flat_vector(values);
    });
  }

  // Calls run(round, scratch) for each timed batch.
  template <typename Run>
  void time(benchmark::State& state, Run run) {
    Arena scratch(pool);
    std::size_t round = 0;
    for ([[maybe_unused]] auto iteration : state) {
      scratch.reset();
      benchmark::DoNotOptimize(run(round++ % kMaskCount, scratch));
    }
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(kBatchRows));
  }
};

void bench_mask_to_rows(benchmark::State& state) {
  Inputs inputs;
  const std::uint64_t* masks = inputs.masks(state.range(0));
  inputs.time(state, [&](std::size_t round, Arena& scratch) {
    return mask_to_rows(masks + round * mask_words(kBatchRows), kBatchRows, 0, scratch.allocate<RowIndex>(kBatchRows));
  });
}
BENCHMARK(bench_mask_to_rows)->ArgName("per_mille")->Arg(1)->Arg(10)->Arg(30)->Arg(100)->Arg(500)->Arg(990);

void bench_filter_batch(benchmark::State& state) {
  Inputs inputs;
  const Vector column = inputs.integers(state.range(0));
  const std::uint64_t* masks = inputs.masks(state.range(1));
  Batch batch;
  inputs.time(state, [&](std::size_t round, Arena& scratch) {
    batch.columns.assign(1, column);
    batch.row_count = kBatchRows;
    filter_batch(batch, masks + round * mask_words(kBatchRows), scratch);
    return batch.row_count;
  });
}
BENCHMARK(bench_filter_batch)->ArgNames({"lane", "per_mille"})->ArgsProduct({{0, 1, 2, 3, 4}, {20, 100, 200, 600}});

void bench_gather(benchmark::State& state) {
  Inputs inputs;
  const auto source_rows = static_cast<std::size_t>(state.range(1));
  const Vector column = inputs.integers(state.range(0), source_rows);
  auto* rows = inputs.arena.allocate<RowIndex>(kMaskCount * kBatchRows);
  for (std::size_t i = 0; i < kMaskCount * kBatchRows; ++i)
    rows[i] = static_cast<RowIndex>(core::hash_word(i) % source_rows);
  inputs.time(state, [&](std::size_t round, Arena& scratch) {
    return gather(column, rows + round * kBatchRows, kBatchRows, scratch).data;
  });
}
BENCHMARK(bench_gather)->ArgNames({"lane", "rows"})->ArgsProduct({{0, 2, 3, 4}, {2048, 20'000'000}});

void bench_to_lane(benchmark::State& state) {
  Inputs inputs;
  const Vector column = inputs.integers(state.range(0));
  inputs.time(state, [&](std::size_t, Arena& scratch) {
    return to_lane(column, kBatchRows, static_cast<Lane>(state.range(1)), scratch).data;
  });
}
BENCHMARK(bench_to_lane)
    ->ArgNames({"from", "to"})
    ->Args({0, 2})
    ->Args({0, 3})
    ->Args({2, 3})
    ->Args({3, 0})
    ->Args({3, 2})
    ->Args({3, 4})
    ->Args({4, 3});

void bench_measure_range(benchmark::State& state) {
  Inputs inputs;
  const Vector column = inputs.integers(state.range(0));
  inputs.time(state, [&](std::size_t, Arena&) { return measure_range(column, kBatchRows).empty(); });
}
BENCHMARK(bench_measure_range)->ArgName("lane")->DenseRange(0, 4);

void time_hashing(benchmark::State& state, Inputs& inputs, const Vector& column) {
  inputs.time(state, [&](std::size_t, Arena& scratch) {
    auto* hashes = scratch.allocate<std::uint64_t>(kBatchRows);
    hash_vector(column, kBatchRows, hashes, scratch);
    return hashes;
  });
}

void bench_hash_integers(benchmark::State& state) {
  Inputs inputs;
  time_hashing(state, inputs, inputs.integers(state.range(0)));
}
BENCHMARK(bench_hash_integers)->ArgName("lane")->DenseRange(0, 4);

void bench_hash_strings(benchmark::State& state) {
  Inputs inputs;
  auto* texts = inputs.arena.allocate<StringRef>(kBatchRows);
  std::generate_n(texts, kBatchRows, [&] {
    return copy_string(std::string(static_cast<std::size_t>(state.range(0)), 'x'), inputs.arena);
  });
  time_hashing(state, inputs, flat_vector(texts));
}
BENCHMARK(bench_hash_strings)->ArgName("bytes")->Arg(8)->Arg(25)->Arg(100);

}  // namespace
}  // namespace tiercel
