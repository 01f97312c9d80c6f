#include "execution/sort/row_order.h"

#include <atomic>
#include <optional>

#include "execution/sort/bucket_sorter.h"
#include "execution/sort/row_chunks.h"
#include "execution/sort/sort_kernels.h"
#include "types/core/hash.h"
#include "types/mask_bits.h"

namespace tiercel {
namespace {

constexpr std::size_t kMaxRows = ~RowIndex{0};
constexpr std::size_t kMaxUndealtRows = 32 * 1024;
constexpr std::size_t kBucketRows = 16 * 1024;
constexpr std::size_t kSamplesPerBucket = 16;

// Words whose rows tie before `cursor`, and are in their input order.
struct Stretch {
  std::span<std::uint64_t> words;
  SortKeys::Cursor cursor;
  bool is_input = false;  // The words are not written yet, and stand for all rows.
};

class SampleSorter {
 public:
  SampleSorter(const SortKeys& keys, QueryContext& context) : keys_(keys), context_(context) {}

  void sort(std::span<std::uint64_t> words) {
    const Stretch input = {.words = words, .is_input = true};
    if (words.size() <= kMaxUndealtRows) {
      encode(input, 0, words.size(), words.data());
      BucketSorter(keys_, context_).sort(words, {});
      return;
    }
    undealt_ = context_.memory.allocate(words.size_bytes());
    buckets_ = context_.memory.allocate(words.size() * sizeof(std::uint16_t));
    for (pending_ = {input}; !pending_.empty();) {
      const Stretch stretch = pending_.back();
      pending_.pop_back();
      const std::vector<std::uint64_t> splitters = choose_splitters(stretch);
      sort_buckets(stretch, splitters, deal(stretch, splitters));
    }
  }

 private:
  RowIndex row_at(const Stretch& stretch, std::size_t place) const {
    return stretch.is_input ? static_cast<RowIndex>(place) : keys_.row_of(stretch.words[place]);
  }

  void encode(const Stretch& stretch, std::size_t first, std::size_t count, std::uint64_t* words) const {
    Arena arena(context_.memory);
    Arena scratch(context_.memory);
    auto* rows = arena.allocate<RowIndex>(count);
    for (std::size_t i = 0; i < count; ++i) rows[i] = row_at(stretch, first + i);
    keys_.encode(stretch.cursor, rows, count, words, scratch);
  }

  // A splitter has all row bits set, which no word has, so rows that tie share a bucket. A key that is drawn twice is
  // common, and the key before it becomes a splitter too. The largest word fills the list up to a power of two.
  std::vector<std::uint64_t> choose_splitters(const Stretch& stretch) const {
    const std::size_t bucket_count =
        std::clamp(std::bit_ceil(stretch.words.size() / kBucketRows), std::size_t{8}, kMaxSplitters);
    const std::size_t sample_count = bucket_count * kSamplesPerBucket;
    const std::size_t stride = stretch.words.size() / sample_count;
    Arena arena(context_.memory);
    Arena scratch(context_.memory);
    auto* rows = arena.allocate<RowIndex>(sample_count);
    auto* unsorted = arena.allocate<std::uint64_t>(sample_count);
    auto* sample = arena.allocate<std::uint64_t>(sample_count);
    for (std::size_t i = 0; i < sample_count; ++i) rows[i] = row_at(stretch, i * stride + core::hash_word(i) % stride);
    keys_.encode(stretch.cursor, rows, sample_count, unsorted, scratch);
    sort_distinct_words(unsorted, sample_count, sample);

    std::vector<std::uint64_t> splitters;
    const std::uint64_t row_mask = low_bits(keys_.row_bits());
    for (std::size_t i = kSamplesPerBucket; i < sample_count; i += kSamplesPerBucket) {
      const std::uint64_t splitter = sample[i] | row_mask;
      if (!splitters.empty() && splitter == splitters.back()) continue;
      const bool common = i + kSamplesPerBucket < sample_count && keys_.tie(sample[i], sample[i + kSamplesPerBucket]);
      if (common && splitter != row_mask) splitters.push_back(splitter - row_mask - 1);
      splitters.push_back(splitter);
    }
    splitters.resize(std::bit_ceil(splitters.size() + 1), ~std::uint64_t{0});
    return splitters;
  }

  // Replaces the stretch by its next words, bucket after bucket, and returns where each bucket ends.
  std::vector<std::size_t> deal(const Stretch& stretch, std::span<const std::uint64_t> splitters) {
    const RowChunks chunks(stretch.words.size());
    const std::size_t bucket_count = splitters.size();
    auto* const undealt = undealt_.as<std::uint64_t>();
    auto* const buckets = buckets_.as<std::uint16_t>();
    const Buffer places = context_.memory.allocate_zeroed(chunks.count() * bucket_count * sizeof(RowIndex));
    const auto places_of = [&](std::size_t chunk) { return places.as<RowIndex>() + chunk * bucket_count; };

    chunks.for_each(context_, [&](const RowChunks::Chunk& chunk) {
      encode(stretch, chunk.first_row, chunk.row_count, undealt + chunk.first_row);
      classify_words(undealt + chunk.first_row, chunk.row_count, splitters, buckets + chunk.first_row);
      RowIndex* const counts = places_of(chunk.index);
      for (const std::uint16_t bucket : std::span(buckets + chunk.first_row, chunk.row_count)) ++counts[bucket];
    });
    std::vector<std::size_t> ends(bucket_count);
    RowIndex place = 0;
    for (std::size_t bucket = 0; bucket < bucket_count; ++bucket) {
      for (std::size_t chunk = 0; chunk < chunks.count(); ++chunk)
        place += std::exchange(places_of(chunk)[bucket], place);
      ends[bucket] = place;
    }
    chunks.for_each(context_, [&](const RowChunks::Chunk& chunk) {
      RowIndex* const next = places_of(chunk.index);
      std::uint64_t* const dealt = stretch.words.data();
      const std::size_t end = chunk.first_row + chunk.row_count;
      for (std::size_t i = chunk.first_row; i < end; ++i) {
        std::uint64_t* const slot = dealt + next[buckets[i]]++;
        *slot = undealt[i];
        __builtin_prefetch(slot + 8, 1);
      }
    });
    return ends;
  }

  void sort_buckets(const Stretch& stretch, std::span<const std::uint64_t> splitters,
                    std::span<const std::size_t> ends) {
    std::vector<std::span<std::uint64_t>> buckets;
    for (std::size_t i = 0; i < ends.size(); ++i) {
      const std::size_t first = i == 0 ? 0 : ends[i - 1];
      const std::span<std::uint64_t> bucket = stretch.words.subspan(first, ends[i] - first);
      const std::uint64_t lowest_word = i == 0 ? 0 : splitters[i - 1] + 1;
      if (bucket.size() > kMaxUndealtRows && keys_.tie(lowest_word, splitters[i])) {
        postpone(bucket, keys_.next(stretch.cursor));
      } else if (bucket.size() > 1) {
        buckets.push_back(bucket);
      }
    }
    std::vector<std::optional<BucketSorter>> sorters(std::min(context_.scheduler.thread_count(), buckets.size()));
    context_.scheduler.parallel_for(buckets.size(), [&](std::size_t bucket, std::size_t worker) {
      context_.check_interrupt();
      if (!sorters[worker]) sorters[worker].emplace(keys_, context_);
      sorters[worker]->sort(buckets[bucket], stretch.cursor);
    });
  }

  void postpone(std::span<std::uint64_t> ties, SortKeys::Cursor cursor) {
    if (keys_.at_end(cursor)) return;
    std::atomic<bool> text_ties = true;
    RowChunks(ties.size()).for_each(context_, [&](const RowChunks::Chunk& chunk) {
      if (text_ties && !keys_.rest_of_text_ties(cursor, ties[0], ties.subspan(chunk.first_row, chunk.row_count)))
        text_ties = false;
    });
    if (text_ties) cursor = {cursor.segment + 1, 0};
    if (!keys_.at_end(cursor)) pending_.push_back({ties, cursor});
  }

  const SortKeys& keys_;
  QueryContext& context_;
  Buffer undealt_;  // A word for each row of the stretch at hand.
  Buffer buckets_;  // The bucket of each of those words.
  std::vector<Stretch> pending_;
};

}  // namespace

RowOrder::RowOrder(std::span<const Vector> columns, std::span<const SortColumn> keys, std::size_t row_count,
                   QueryContext& context) {
  if (row_count > kMaxRows) throw Error(ErrorCode::kLimitExceeded, "cannot sort more than {} rows", kMaxRows);
  if (row_count == 0) return;
  const SortKeys sort_keys(columns, keys, row_count, context);
  words_ = context.memory.allocate(row_count * sizeof(std::uint64_t));
  row_mask_ = low_bits(sort_keys.row_bits());
  SampleSorter(sort_keys, context).sort({words_.as<std::uint64_t>(), row_count});
}

const RowIndex* RowOrder::rows(std::size_t first, std::size_t count, Arena& arena) const {
  auto* rows = arena.allocate<RowIndex>(count);
  const std::uint64_t* words = words_.as<std::uint64_t>() + first;
  for (std::size_t i = 0; i < count; ++i) rows[i] = static_cast<RowIndex>(words[i] & row_mask_);
  return rows;
}

}  // namespace tiercel
