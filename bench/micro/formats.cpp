// The inner loops of reading files and of exporting results.
#include <benchmark/benchmark.h>

#include <random>

#include "formats/arrow/arrow_export.h"
#include "formats/csv/csv_rows.h"
#include "formats/parquet/decoding_kernels.h"

namespace tiercel {
namespace {

void parquet_unpack_bits(benchmark::State& state) {
  const std::string packed(kBatchRows * 4 + kSimdPadding, 'x');
  std::vector<std::int32_t> values(kBatchRows);
  for (auto _ : state) {
    parquet::unpack_bits(packed.data(), 0, kBatchRows, static_cast<unsigned>(state.range(0)), values.data());
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * kBatchRows);
}
BENCHMARK(parquet_unpack_bits)->Arg(3)->Arg(12)->Arg(20);

void csv_split_rows(benchmark::State& state) {
  std::mt19937_64 random(1);
  std::string text;
  while (text.size() < 1 << 20) text += fmt::format("{},{},2024-02-29,\"one, two\"\n", random() % 100'000, random());
  const std::size_t size = text.size();
  text.resize(size + kSimdPadding);
  MemoryPool memory;
  Arena arena(memory);
  const csv::Dialect dialect;
  for (auto _ : state) {
    arena.reset();
    benchmark::DoNotOptimize(csv::Rows({.text = {text.data(), size}}, dialect, csv::BlankLines::kSkip, arena).size());
  }
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(size));
}
BENCHMARK(csv_split_rows);

// A record batch of a narrow BIGINT and a dictionary of text, from (batch count) batches of (row count) rows.
void arrow_export(benchmark::State& state) {
  const auto memory = std::make_shared<MemoryPool>();
  Arena arena(*memory);
  auto* entries = arena.allocate<StringRef>(100);
  for (int i = 0; i < 100; ++i) entries[i] = copy_string(fmt::format("name_{}", i), arena);
  const Dictionary dictionary{new_dictionary_id(), flat_vector(entries), 100};
  auto* codes = arena.allocate<std::int8_t>(kBatchRows);
  for (std::size_t row = 0; row < kBatchRows; ++row) codes[row] = static_cast<std::int8_t>(row * 37 % 100);
  const Batch batch{{flat_vector(codes), {.data = codes, .dictionary = &dictionary, .form = VectorForm::kDictionary}},
                    static_cast<std::size_t>(state.range(1))};
  const Schema schema = {{"id", TypeId::kBigInt}, {"name", TypeId::kVarchar}};
  for (auto _ : state) {
    ArrowBatchBuilder builder(schema, memory);
    for (int i = 0; i < state.range(0); ++i) builder.append(batch);
    ArrowArray array{};
    builder.finish(array);
    array.release(&array);
  }
  state.SetItemsProcessed(state.iterations() * state.range(0) * state.range(1));
}
BENCHMARK(arrow_export)->Args({1, 1})->Args({60, kBatchRows});

}  // namespace
}  // namespace tiercel
