// An unchained hash table: a directory of buckets over one array of entries, in which each bucket's entries are
// adjacent. A bucket carries a small Bloom filter of its hashes, so most absent words never touch an entry.
//
// The entries of one word are adjacent too, and the first says how many there are. A search steps over such a run at
// once, so a word with millions of rows slows no other.
#include <atomic>

#include "execution/join/chunks.h"
#include "execution/join/key_index.h"
#include "types/vector_hash.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Beyond this size the table is unlikely to be in the core's own cache.
constexpr std::size_t kMinPrefetchedRows = 16 * 1024;

struct Bucket {
  RowIndex begin;  // It ends where the next begins.
  std::uint32_t tag;
};

struct Entry {
  std::int64_t word;
  RowIndex row;
  RowIndex run_length;
};

std::uint64_t hash_of(std::int64_t word) { return core::hash_word(static_cast<std::uint64_t>(word)); }

std::uint32_t tag_of(std::uint64_t hash) {
  return 1U << (hash & 31) | 1U << (hash >> 5 & 31) | 1U << (hash >> 10 & 31);
}

// Probe rows whose search is not over: each has the entries [position, end) left to look at.
struct Searches {
  RowIndex* rows;
  RowIndex* positions;
  RowIndex* ends;
  std::size_t count;
};

class HashIndex final : public KeyIndex {
 public:
  HashIndex(const KeyColumn& words, const QueryContext& context)
      : KeyIndex(words.row_count),
        bucket_bits_(static_cast<unsigned>(std::bit_width(row_count_ + row_count_ / 4))),
        shift_(64 - bucket_bits_),
        arena_(context.memory),
        buckets_(arena_.allocate<Bucket>((std::size_t{1} << bucket_bits_) + 1)),
        entries_(arena_.allocate<Entry>(row_count_)) {
    const unsigned bits = partition_bits(row_count_);
    Arena scratch(context.memory);
    auto* partitioned = scratch.allocate<Entry>(row_count_);
    std::vector<std::size_t> bounds;
    dispatch_words(words.values, [&](const auto* values) {
      bounds = partition_rows(
          row_count_, std::size_t{1} << bits, context,
          [=](std::size_t row) { return hash_of(values[row]) >> 1 >> (63 - bits); },
          [=](std::size_t row, std::size_t position) {
            partitioned[position] = {values[row], static_cast<RowIndex>(row), 1};
          });
    });

    std::atomic<std::size_t> repeat_count = 0;
    const std::size_t partition_buckets = std::size_t{1} << (bucket_bits_ - bits);
    context.scheduler.parallel_for(bounds.size() - 1, [&](std::size_t partition, std::size_t /*worker*/) {
      context.check_interrupt();
      repeat_count += fill_buckets(partitioned, bounds[partition], bounds[partition + 1],
                                   {buckets_ + partition * partition_buckets, partition_buckets});
    });
    buckets_[std::size_t{1} << bucket_bits_] = {static_cast<RowIndex>(row_count_), 0};
    distinct_count_ = row_count_ - repeat_count;
    if (!is_unique()) list_rows(context);
  }

  void keep_present(Vector words, std::size_t row_count, std::uint64_t* mask, Arena& arena) const override {
    search(words, row_count, mask, arena);
  }

  KeyHits find(Vector words, std::size_t row_count, std::uint64_t* mask, Arena& arena) const override {
    const std::int32_t* found = search(words, row_count, mask, arena);
    const std::size_t count = count_set_bits(mask, row_count);
    if (count == 0) return {};
    const RowIndex* positions = compress(flat_vector(found), mask, row_count, count, arena).values<RowIndex>();
    auto* fields = arena.allocate<RowIndex>(count);
    if (is_unique()) {
      for (std::size_t i = 0; i < count; ++i) fields[i] = entries_[positions[i]].row;
      return {count, fields};
    }
    for (std::size_t i = 0; i < count; ++i) fields[i] = entries_[positions[i]].run_length;
    return {count, positions, fields};
  }

  const char* name() const override { return "hash table"; }

 private:
  // Sorts one partition's entries into its buckets, and returns how many repeat an earlier word.
  std::size_t fill_buckets(const Entry* input, std::size_t begin, std::size_t end, std::span<Bucket> own) {
    Bucket* const buckets = buckets_;
    const unsigned shift = shift_;
    std::fill(own.begin(), own.end(), Bucket{});
    // Only a bucket whose tag had all of a new entry's bits already can hold one word twice.
    std::vector<std::uint64_t> suspects(mask_words(own.size()));
    for (std::size_t i = begin; i < end; ++i) {
      const std::uint64_t hash = hash_of(input[i].word);
      Bucket& bucket = buckets[hash >> shift];
      const std::uint32_t tag = tag_of(hash);
      if ((tag & ~bucket.tag) == 0) set_bit(suspects.data(), static_cast<std::size_t>(&bucket - own.data()));
      bucket = {bucket.begin + 1, bucket.tag | tag};
    }
    auto position = static_cast<RowIndex>(begin);
    for (Bucket& bucket : own) bucket.begin = position += bucket.begin;
    for (std::size_t i = end; i-- > begin;) entries_[--buckets[hash_of(input[i].word) >> shift].begin] = input[i];

    std::size_t repeat_count = 0;
    for_each_set_bit(suspects.data(), own.size(), [&](std::size_t bucket) {
      const std::size_t bucket_end = bucket + 1 < own.size() ? own[bucket + 1].begin : end;
      repeat_count += form_runs(entries_ + own[bucket].begin, entries_ + bucket_end);
    });
    return repeat_count;
  }

  static std::size_t form_runs(Entry* begin, Entry* end) {
    const auto by_word_and_row = [](const Entry& a, const Entry& b) {
      return a.word != b.word ? a.word < b.word : a.row < b.row;
    };
    if (!std::is_sorted(begin, end, by_word_and_row)) std::sort(begin, end, by_word_and_row);
    std::size_t repeat_count = 0;
    for (Entry* entry = end - 1; entry != begin; --entry) {
      if (entry[-1].word != entry->word) continue;
      entry[-1].run_length = entry->run_length + 1;
      ++repeat_count;
    }
    return repeat_count;
  }

  void list_rows(const QueryContext& context) {
    auto* rows = arena_.allocate<RowIndex>(row_count_);
    for_each_chunk(row_count_, context, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) rows[i] = entries_[i].row;
    });
    rows_ = rows;
  }

  // Narrows the mask, and returns for each row that is left the position of its first entry. Each pass is a loop
  // without branches, so that the cache misses of many rows overlap.
  const std::int32_t* search(Vector words, std::size_t row_count, std::uint64_t* mask, Arena& arena) const {
    const std::int64_t* keys = to_lane(words, row_count, Lane::kInt64, arena).values<std::int64_t>();
    auto* hashes = arena.allocate<std::uint64_t>(row_count);
    hash_vector(flat_vector(keys), row_count, hashes, arena);

    Searches searches{arena.allocate<RowIndex>(row_count), arena.allocate<RowIndex>(row_count),
                      arena.allocate<RowIndex>(row_count), 0};
    searches.count = mask_to_rows(mask, row_count, 0, searches.rows);
    if (row_count_ >= kMinPrefetchedRows) {
      for (std::size_t i = 0; i < searches.count; ++i)
        __builtin_prefetch(buckets_ + (hashes[searches.rows[i]] >> shift_));
    }
    searches.count = test_tags(hashes, searches);
    if (row_count_ >= kMinPrefetchedRows) {
      for (std::size_t i = 0; i < searches.count; ++i) __builtin_prefetch(entries_ + searches.positions[i]);
    }

    auto* found = arena.allocate<std::int32_t>(row_count);
    auto* is_found = arena.allocate_zeroed<std::int8_t>(row_count);
    while (searches.count > 0) searches.count = compare_entries(keys, searches, found, is_found);
    bytes_to_mask(is_found, row_count, mask);
    return found;
  }

  std::size_t test_tags(const std::uint64_t* hashes, Searches searches) const {
    const Bucket* const buckets = buckets_;
    const unsigned shift = shift_;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < searches.count; ++i) {
      const RowIndex row = searches.rows[i];
      const Bucket* bucket = buckets + (hashes[row] >> shift);
      const bool may_be_there = (tag_of(hashes[row]) & ~bucket->tag) == 0;
      searches.rows[kept] = row;
      searches.positions[kept] = bucket->begin;
      searches.ends[kept] = bucket[1].begin;
      kept += may_be_there ? 1 : 0;
    }
    return kept;
  }

  std::size_t compare_entries(const std::int64_t* keys, Searches searches, std::int32_t* found,
                              std::int8_t* is_found) const {
    const Entry* const entries = entries_;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < searches.count; ++i) {
      const RowIndex row = searches.rows[i];
      const RowIndex position = searches.positions[i];
      const RowIndex end = searches.ends[i];
      const bool equal = entries[position].word == keys[row];
      const RowIndex next = position + entries[position].run_length;
      found[row] = static_cast<std::int32_t>(position);
      is_found[row] = static_cast<std::int8_t>(equal);
      searches.rows[kept] = row;
      searches.positions[kept] = next;
      searches.ends[kept] = end;
      kept += static_cast<std::size_t>(!equal) & static_cast<std::size_t>(next < end);
    }
    return kept;
  }

  unsigned bucket_bits_;
  unsigned shift_;
  Arena arena_;
  Bucket* buckets_;
  Entry* entries_;
};

}  // namespace

std::unique_ptr<KeyIndex> make_hash_index(const KeyColumn& words, const QueryContext& context) {
  return std::make_unique<HashIndex>(words, context);
}

}  // namespace tiercel
