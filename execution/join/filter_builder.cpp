#include "execution/join/filter_builder.h"

#include "execution/join/chunks.h"
#include "execution/spill/budget.h"
#include "types/vector_hash.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// A bitmap of this many bits fits a core's own cache.
constexpr double kCachedBitmapBits = 8 << 20;
// What a bitmap may cost to clear and count, in bits for each row that builds it or tests it.
constexpr double kBitsPerBuildRow = 128;
constexpr double kBitsPerProbeRow = 64;
constexpr double kFreeBitmapBits = 64 << 10;
constexpr double kMaxBitmapBits = 1U << 31;

// Fills `word_count` words by calling mark(words, begin, end) for ranges of rows. Workers mark copies of their own,
// which are then combined, because an atomic OR for each row costs more than that.
const std::uint64_t* mark_in_parallel(std::size_t word_count, std::size_t row_count, Arena& arena,
                                      const QueryContext& context,
                                      FunctionRef<void(std::uint64_t*, std::size_t, std::size_t)> mark) {
  constexpr std::size_t kCopiedWordsPerRow = 4;
  const std::size_t copy_count =
      std::clamp<std::size_t>(row_count * kCopiedWordsPerRow / word_count, 1,
                              std::min(context.scheduler.thread_count(), chunk_count(row_count)));
  Arena scratch(context.memory);
  std::vector<std::uint64_t*> copies = {arena.allocate<std::uint64_t>(word_count)};
  while (copies.size() < copy_count) copies.push_back(scratch.allocate<std::uint64_t>(word_count));

  context.scheduler.parallel_for(copy_count, [&](std::size_t copy, std::size_t /*worker*/) {
    std::fill_n(copies[copy], word_count, 0);
    for (std::size_t begin = copy * kChunkRows; begin < row_count; begin += copy_count * kChunkRows) {
      context.check_interrupt();
      mark(copies[copy], begin, std::min(row_count, begin + kChunkRows));
    }
  });
  if (copy_count > 1) {
    for_each_chunk(word_count, context, [&](std::size_t begin, std::size_t end) {
      std::uint64_t* __restrict result = copies[0];
      for (std::size_t copy = 1; copy < copy_count; ++copy) {
        const std::uint64_t* __restrict words = copies[copy];
        for (std::size_t i = begin; i < end; ++i) result[i] |= words[i];
      }
    });
  }
  return copies[0];
}

template <typename T>
void mark_keys(const T* keys, std::size_t begin, std::size_t end, std::uint64_t base, std::uint64_t* words) {
  for (std::size_t row = begin; row < end; ++row) set_bit(words, static_cast<std::uint64_t>(keys[row]) - base);
}

// Sorted keys need no copies: each chunk owns the words from its first key's up to the next chunk's first key's.
template <typename T>
void mark_sorted_keys(const T* keys, std::size_t row_count, std::uint64_t* words, std::size_t word_count,
                      const QueryContext& context) {
  const auto base = static_cast<std::uint64_t>(keys[0]);
  const auto word_of = [=](T key) { return (static_cast<std::uint64_t>(key) - base) / 64; };
  const auto first_row_in = [=](std::size_t word) {
    return static_cast<std::size_t>(
        std::partition_point(keys, keys + row_count, [=](T key) { return word_of(key) < word; }) - keys);
  };
  for_each_chunk(row_count, context, [&](std::size_t begin, std::size_t end) {
    const std::size_t first_word = word_of(keys[begin]);
    const std::size_t last_word = end < row_count ? word_of(keys[end]) : word_count;
    std::fill(words + first_word, words + last_word, 0);
    // The word being filled stays in a register, and is stored again and again rather than loaded.
    std::uint64_t bits = 0;
    std::size_t previous_word = first_word;
    for (std::size_t row = first_row_in(first_word), last = first_row_in(last_word); row < last; ++row) {
      const std::uint64_t offset = static_cast<std::uint64_t>(keys[row]) - base;
      bits = (bits & -static_cast<std::uint64_t>(offset / 64 == previous_word)) | std::uint64_t{1} << (offset % 64);
      previous_word = offset / 64;
      words[previous_word] = bits;
    }
  });
}

KeyBloom build_bloom(Vector keys, std::size_t row_count, std::size_t distinct_count, Arena& arena,
                     const QueryContext& context) {
  // From 8 to 16 bits a key, and more while that keeps the filter in the nearest caches.
  constexpr std::size_t kRoomyWords = 4096;
  constexpr std::size_t kCachedWords = 32768;
  const std::size_t wanted_words = std::max({distinct_count / 8, std::min(distinct_count / 4, kCachedWords),
                                             std::min(distinct_count, kRoomyWords), std::size_t{2}});
  const auto word_bits = static_cast<unsigned>(std::bit_width(wanted_words - 1));
  KeyBloom bloom{.shift = 64 - word_bits};
  bloom.words = mark_in_parallel(std::size_t{1} << word_bits, row_count, arena, context,
                                 [&](std::uint64_t* words, std::size_t begin, std::size_t end) {
                                   Arena scratch(context.memory);
                                   const std::size_t count = end - begin;
                                   auto* hashes = scratch.allocate<std::uint64_t>(count);
                                   hash_vector(slice(keys, begin, count, scratch), count, hashes, scratch);
                                   const KeyBloom shape = bloom;
                                   for (std::size_t i = 0; i < count; ++i) {
                                     words[shape.word_of(hashes[i])] |= KeyBloom::bits_of(hashes[i]);
                                   }
                                 });
  return bloom;
}

}  // namespace

void FilterDemand::add(const Scan& scan, ColumnId column) {
  scanned_rows += scan.source->estimated_row_count();
  for (const ScanColumn& scanned : scan.columns) {
    if (scanned.column == column) ascending |= scan.source->statistics(scanned.source_index).ascending;
  }
}

bool prefers_bitmap(const KeyColumn& keys, const FilterDemand& demand, const QueryContext& context) {
  if (keys.values.lane == Lane::kInt128) return false;
  const auto bits = static_cast<double>(keys.range.span());
  const double for_building = static_cast<double>(keys.row_count) * kBitsPerBuildRow;
  const double for_probing = demand.scanned_rows * kBitsPerProbeRow;
  const double for_probing_in_cache = demand.ascending ? for_probing : std::min(for_probing, kCachedBitmapBits);
  if (bits < std::min(kMaxBitmapBits, std::max(kFreeBitmapBits, for_building))) return true;
  // The join's claim covers only what its build rows pay for.
  return bits < std::min({kMaxBitmapBits, for_probing_in_cache, 8 * static_cast<double>(thread_share_bytes(context))});
}

KeyBitmap build_key_bitmap(const KeyColumn& keys, Arena& arena, const QueryContext& context) {
  const std::size_t word_count = mask_words(static_cast<std::size_t>(keys.range.span()) + 1);
  KeyBitmap bitmap{keys.range};
  dispatch_words(keys.values, [&](const auto* values) {
    if (keys.ascending) {
      auto* words = arena.allocate<std::uint64_t>(word_count);
      mark_sorted_keys(values, keys.row_count, words, word_count, context);
      bitmap.words = words;
      return;
    }
    bitmap.words = mark_in_parallel(word_count, keys.row_count, arena, context,
                                    [&](std::uint64_t* words, std::size_t begin, std::size_t end) {
                                      mark_keys(values, begin, end, static_cast<std::uint64_t>(keys.range.min), words);
                                    });
  });
  return bitmap;
}

std::optional<ColumnFilter> build_key_filter(Vector keys, std::size_t row_count, std::size_t distinct_count,
                                             const KeyColumn* surveyed, const FilterDemand& demand, Arena& arena,
                                             const QueryContext& context) {
  const bool bloom_pays = static_cast<double>(distinct_count) < demand.scanned_rows / 2;
  if (!keys.is_flat() || !is_integer_lane(keys.lane)) {
    if (!bloom_pays) return std::nullopt;
    return build_bloom(keys, row_count, distinct_count, arena, context);
  }
  const KeyColumn column = surveyed != nullptr ? *surveyed : survey_keys(keys, row_count, context);
  if (column.range.span() == 0) return column.range;
  if (prefers_bitmap(column, demand, context)) return build_key_bitmap(column, arena, context);
  if (!bloom_pays) return column.range;
  KeyBloom bloom = build_bloom(keys, row_count, distinct_count, arena, context);
  bloom.range = column.range;
  return bloom;
}

}  // namespace tiercel
