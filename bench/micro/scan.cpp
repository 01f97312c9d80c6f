// Filters and reads on stored segments, over more rows than the caches hold.
#include <benchmark/benchmark.h>

#include "storage/row_group.h"
#include "types/core/hash.h"

namespace tiercel {
namespace {

constexpr std::size_t kRowGroups = 128;

using Generator = std::int64_t (*)(std::uint64_t row);

template <std::uint64_t kLimit>
std::int64_t scattered(std::uint64_t row) {
  return static_cast<std::int64_t>(core::hash_word(row) % kLimit);
}
std::int64_t clustered(std::uint64_t row) { return static_cast<std::int64_t>(row / 4 * 4 + row / 64 % 2); }
std::int64_t sparse(std::uint64_t row) { return static_cast<std::int64_t>(core::hash_word(row)); }

// One bit in `ratio` is set.
std::uint64_t* random_bits(std::size_t bit_count, std::uint64_t ratio, Arena& arena) {
  auto* words = arena.allocate_zeroed<std::uint64_t>(mask_words(bit_count));
  for (std::size_t bit = 0; bit < bit_count; ++bit) {
    if (core::hash_word(~bit) % ratio == 0) set_bit(words, bit);
  }
  return words;
}

std::vector<RowGroupPtr> make_row_groups(const Type& type, std::size_t count, MemoryPool& memory, const auto& value) {
  std::vector<RowGroupPtr> row_groups;
  Arena arena(memory);
  for (std::size_t group = 0; group < count; ++group) {
    arena.reset();
    auto* values = arena.allocate<decltype(value(0, arena))>(kRowGroupRows);
    for (std::size_t row = 0; row < kRowGroupRows; ++row) values[row] = value(group * kRowGroupRows + row, arena);
    const std::vector<VectorPiece> pieces = {{flat_vector(values), kRowGroupRows}};
    row_groups.push_back(encode_row_group({{"c", type}}, {&pieces, 1}, {&memory}));
  }
  return row_groups;
}

std::vector<RowGroupPtr> make_integers(Generator generator, MemoryPool& memory) {
  return make_row_groups(TypeId::kBigInt, kRowGroups, memory,
                         [&](std::uint64_t row, Arena&) { return generator(row); });
}

// One row in state.range(0) is live on entry.
void run_filter(benchmark::State& state, const std::vector<RowGroupPtr>& row_groups, const ColumnFilter& filter,
                Arena& arena) {
  const std::uint64_t* live = random_bits(kRowGroupRows, state.range(0), arena);
  auto* mask = arena.allocate<std::uint64_t>(mask_words(kRowGroupRows));
  Arena scratch(arena.pool());
  for (auto _ : state) {
    for (const RowGroupPtr& row_group : row_groups) {
      scratch.reset();
      std::copy_n(live, mask_words(kRowGroupRows), mask);
      row_group->columns[0].segment->pin()->filter(filter, {.lane = Lane::kInt64}, {0, kRowGroupRows}, mask, scratch);
      benchmark::DoNotOptimize(mask[0]);
    }
  }
  state.counters["per_row"] = {static_cast<double>(row_groups.size() * kRowGroupRows),
                               benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

void scan_range(benchmark::State& state, Generator generator, int max) {
  MemoryPool memory;
  Arena arena(memory);
  run_filter(state, make_integers(generator, memory), IntegerRange{10, max}, arena);
}

void scan_bitmap(benchmark::State& state, Generator generator, std::size_t bit_count) {
  MemoryPool memory;
  Arena arena(memory);
  const KeyBitmap bitmap = {{0, bit_count - 1}, random_bits(bit_count, 10, arena)};
  run_filter(state, make_integers(generator, memory), bitmap, arena);
}

void scan_bloom(benchmark::State& state, unsigned word_bits) {
  MemoryPool memory;
  Arena arena(memory);
  const KeyBloom bloom = {random_bits(std::size_t{64} << word_bits, 3, arena), 64 - word_bits};
  run_filter(state, make_integers(sparse, memory), bloom, arena);
}

void scan_like(benchmark::State& state) {
  MemoryPool memory;
  Arena arena(memory);
  // Seven words of sixty, so each is in about a tenth of the rows.
  const auto sentence = [](std::uint64_t row, Arena& text) {
    std::string words;
    for (std::uint64_t i = 0; i < 7; ++i) {
      std::uint64_t letters = core::hash_word(core::hash_word(row * 7 + i) % 60);
      const bool known = letters == core::hash_word(1) || letters == core::hash_word(2);
      if (known) words += letters == core::hash_word(1) ? "falcon" : "swoops";
      for (int letter = 0; letter < 6 && !known; ++letter, letters /= 26)
        words += static_cast<char>('a' + letters % 26);
      words += ' ';
    }
    return copy_string(words, text);
  };
  const TextMatch match = {*TextPattern::from_like("%falcon%swoops%"), true};
  run_filter(state, make_row_groups(TypeId::kVarchar, kRowGroups / 8, memory, sentence), match, arena);
}

void densities(benchmark::internal::Benchmark* benchmark) { benchmark->Arg(1)->Arg(2)->Arg(8)->Arg(100); }

BENCHMARK_CAPTURE(scan_range, bytes, scattered<100>, 50)->Apply(densities);
BENCHMARK_CAPTURE(scan_range, ints, scattered<1'000'000>, 500'000)->Apply(densities);
BENCHMARK_CAPTURE(scan_bitmap, bytes, scattered<100>, 100)->Arg(1);
BENCHMARK_CAPTURE(scan_bitmap, shorts, scattered<50'000>, 50'000)->Apply(densities);
BENCHMARK_CAPTURE(scan_bitmap, ints, scattered<1'000'000>, 1'000'000)->Apply(densities);
BENCHMARK_CAPTURE(scan_bitmap, clustered, clustered, kRowGroups* kRowGroupRows)->Apply(densities);
BENCHMARK_CAPTURE(scan_bloom, in_l1, 11)->Apply(densities);
BENCHMARK_CAPTURE(scan_bloom, in_l2, 15)->Arg(1);
BENCHMARK_CAPTURE(scan_bloom, in_l3, 19)->Arg(1);
BENCHMARK(scan_like)->Arg(1);

}  // namespace
}  // namespace tiercel
