#include "storage/table/key_lookup.h"

#include <algorithm>

namespace tiercel {
namespace {

// How many keys have their cache misses in flight together.
constexpr std::size_t kPrefetchKeys = 32;

// Collects the rows that hints name, and compares their keys a batch at a time.
class CandidateChecker {
 public:
  CandidateChecker(const TableState& table, std::size_t index, const Batch& keys,
                   FunctionRef<void(std::size_t, RowId)> found)
      : table_(table), index_(index), keys_(keys), found_(found) {}

  void add_key(std::size_t key, std::uint64_t hash) {
    const std::size_t first = rows_.size();
    for (const KeyIndex::Run& run : table_.body->indexes[index_].runs()) {
      for (const std::uint64_t hint : run.hints->find(hash)) {
        const RowId row = run.hints->format().row_of(hint);
        if (table_.has_row(row)) rows_.push_back(row);
      }
    }
    table_.tail.find(index_, hash, table_.body->end_row, rows_);
    if (rows_.size() > first + 1) {
      const auto own = rows_.begin() + static_cast<std::ptrdiff_t>(first);
      std::sort(own, rows_.end());
      rows_.erase(std::unique(own, rows_.end()), rows_.end());
    }
    owners_.resize(rows_.size(), static_cast<RowIndex>(key));
    if (rows_.size() > kBatchRows) check_many();
  }

  void finish(Arena& arena) const {
    if (!rows_.empty()) check(0, rows_.size(), arena);
  }

 private:
  void check_many() {
    Arena scratch(table_.memory());
    for (std::size_t first = 0; first < rows_.size(); first += kBatchRows) {
      scratch.reset();
      check(first, std::min(kBatchRows, rows_.size() - first), scratch);
    }
    rows_.clear();
    owners_.clear();
  }

  void check(std::size_t first, std::size_t count, Arena& arena) const {
    const std::span<const RowId> rows = std::span(rows_).subspan(first, count);
    auto* owners = arena.allocate<RowIndex>(count);
    std::copy_n(owners_.data() + first, count, owners);
    auto* matches = arena.allocate<std::uint64_t>(mask_words(count));
    fill_mask(matches, count);
    const std::vector<std::size_t>& columns = table_.shape().indexes[index_].columns;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const bool is_aligned = count == 1 && owners[0] == 0;
      const Vector wanted = is_aligned ? keys_.columns[i] : gather(keys_.columns[i], owners, count, arena);
      keep_not_distinct(table_.fetch(columns[i], rows, arena), wanted, count, matches, arena);
    }
    for_each_set_bit(matches, count, [&](std::size_t i) { found_(owners[i], rows[i]); });
  }

  const TableState& table_;
  std::size_t index_;
  const Batch& keys_;
  FunctionRef<void(std::size_t, RowId)> found_;
  std::vector<RowId> rows_;
  std::vector<RowIndex> owners_;  // For each row, the key that it may have.
};

void prefetch(const KeyIndex& index, std::span<const std::uint64_t> hashes) {
  for (const KeyIndex::Run& run : index.runs()) {
    for (const std::uint64_t hash : hashes) run.hints->prefetch_bucket(hash);
  }
  for (const KeyIndex::Run& run : index.runs()) {
    for (const std::uint64_t hash : hashes) run.hints->prefetch_hints(hash);
  }
}

}  // namespace

KeyHashes hash_keys(const Batch& keys, Arena& arena) {
  auto* hashes = arena.allocate<std::uint64_t>(keys.row_count);
  auto* complete = arena.allocate<std::uint64_t>(mask_words(keys.row_count));
  fill_mask(complete, keys.row_count);
  for (std::size_t i = 0; i < keys.columns.size(); ++i) {
    const Vector& column = keys.columns[i];
    hash_key_column(i, column, keys.row_count, hashes, arena);
    keep_valid_rows(column, keys.row_count, complete);
  }
  return {hashes, complete};
}

void look_up_keys(const TableState& table, std::size_t index, const Batch& keys,
                  FunctionRef<void(std::size_t, RowId)> found, Arena& arena) {
  if (keys.row_count == 0) return;
  const auto [hashes, complete] = hash_keys(keys, arena);
  CandidateChecker checker(table, index, keys, found);
  for (std::size_t first = 0; first < keys.row_count; first += kPrefetchKeys) {
    const std::size_t end = std::min(first + kPrefetchKeys, keys.row_count);
    prefetch(table.body->indexes[index], {hashes + first, hashes + end});
    for (std::size_t key = first; key < end; ++key) {
      if (test_bit(complete, key)) checker.add_key(key, hashes[key]);
    }
  }
  checker.finish(arena);
}

std::uint64_t count_hints(const TableState& table, std::size_t index, const Batch& keys, Arena& arena) {
  const KeyHashes hashed = hash_keys(keys, arena);
  std::uint64_t count = 0;
  for (const KeyIndex::Run& run : table.body->indexes[index].runs()) {
    for_each_set_bit(hashed.complete, keys.row_count,
                     [&](std::size_t key) { count += run.hints->find(hashed.hashes[key]).size(); });
  }
  return count;
}

}  // namespace tiercel
