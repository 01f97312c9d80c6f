// Rows are paired by hash alone, and the pairs are then compared a batch at a time. Those whose keys turn out to differ
// are paired again among themselves.
#include "execution/write/equal_keys.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "types/vector_hash.h"

namespace tiercel {
namespace {

class EqualKeySearch {
 public:
  EqualKeySearch(const BatchCollection& rows, const TableDefinition& table, const KeyDefinition& key, RowIndex* firsts,
                 QueryContext& context)
      : rows_(rows),
        table_(table),
        positions_(table.positions_of(key)),
        firsts_(firsts),
        context_(context),
        arena_(context.memory),
        hashes_(arena_.allocate<std::uint64_t>(rows.row_count())) {}

  void run() {
    for (std::span<RowIndex> open = hash_rows(); open.size() > 1; open = keep_false_pairs(open)) pair_by_hash(open);
  }

 private:
  // Each part of the hashes gets a table and a thread of its own, and reads all the hashes to find its share.
  static constexpr std::size_t kMaxParts = 8;
  static constexpr std::size_t kMinPartRows = 16 * kBatchRows;
  static constexpr std::size_t kPrefetchDistance = 16;

  // Returns the rows without a NULL.
  std::span<RowIndex> hash_rows() {
    auto* open = arena_.allocate<RowIndex>(rows_.row_count());
    std::size_t open_count = 0;
    std::size_t first_row = 0;
    Arena scratch(context_.memory);
    for (const Batch& batch : rows_.batches()) {
      scratch.reset();
      auto* valid = scratch.allocate<std::uint64_t>(mask_words(batch.row_count));
      fill_mask(valid, batch.row_count);
      for (const std::size_t position : positions_) {
        const Vector& column = batch.columns[position];
        (position == positions_.front() ? hash_vector : combine_hash_vector)(column, batch.row_count,
                                                                             hashes_ + first_row, scratch);
        keep_valid_rows(column, batch.row_count, valid);
      }
      open_count += mask_to_rows(valid, batch.row_count, static_cast<RowIndex>(first_row), open + open_count);
      first_row += batch.row_count;
    }
    return {open, open_count};
  }

  void pair_by_hash(std::span<const RowIndex> open) const {
    const std::size_t part_count =
        std::clamp<std::size_t>(open.size() / kMinPartRows, 1, std::min(kMaxParts, context_.scheduler.thread_count()));
    context_.scheduler.parallel_for(part_count, [&](std::size_t part, std::size_t) {
      Arena scratch(context_.memory);
      auto* own = scratch.allocate<RowIndex>(open.size() + 1);
      std::size_t own_count = 0;
      for (const RowIndex row : open) {
        own[own_count] = row;
        own_count += ((hashes_[row] >> 32) * part_count >> 32) == part ? 1 : 0;
      }
      pair_part({own, own_count}, scratch);
    });
  }

  void pair_part(std::span<const RowIndex> rows, Arena& scratch) const {
    const std::size_t last_slot = std::bit_ceil(2 * rows.size() + 1) - 1;
    auto* slots = scratch.allocate_zeroed<RowIndex>(last_slot + 1);  // A row plus one.
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i % kBatchRows == 0) context_.check_interrupt();
      if (i + kPrefetchDistance < rows.size()) {
        __builtin_prefetch(slots + (hashes_[rows[i + kPrefetchDistance]] & last_slot));
      }
      const RowIndex row = rows[i];
      std::size_t slot = hashes_[row] & last_slot;
      while (slots[slot] != 0 && hashes_[slots[slot] - 1] != hashes_[row]) slot = (slot + 1) & last_slot;
      if (slots[slot] == 0) {
        slots[slot] = row + 1;
      } else {
        firsts_[row] = slots[slot] - 1;
      }
    }
  }

  // Undoes them, and moves their later rows to the front of `open`.
  std::span<RowIndex> keep_false_pairs(std::span<RowIndex> open) {
    const std::span<RowIndex> paired(
        open.begin(), std::ranges::remove_if(open, [&](RowIndex row) { return firsts_[row] == row; }).begin());
    std::size_t false_count = 0;
    Arena scratch(context_.memory);
    for (std::size_t first = 0; first < paired.size(); first += kBatchRows) {
      context_.check_interrupt();
      scratch.reset();
      const std::span<const RowIndex> run = paired.subspan(first, std::min(kBatchRows, paired.size() - first));
      const std::uint64_t* equal = compare_with_firsts(run, scratch);
      for (std::size_t i = 0; i < run.size(); ++i) {
        if (test_bit(equal, i)) continue;
        firsts_[run[i]] = run[i];
        open[false_count++] = run[i];
      }
    }
    return open.first(false_count);
  }

  const std::uint64_t* compare_with_firsts(std::span<const RowIndex> rows, Arena& scratch) {
    auto* partners = scratch.allocate<RowIndex>(rows.size());
    std::ranges::transform(rows, partners, [&](RowIndex row) { return firsts_[row]; });
    auto* equal = scratch.allocate<std::uint64_t>(mask_words(rows.size()));
    fill_mask(equal, rows.size());
    for (const Vector& column : key_columns()) {
      keep_not_distinct(gather(column, rows.data(), rows.size(), scratch),
                        gather(column, partners, rows.size(), scratch), rows.size(), equal, scratch);
    }
    return equal;
  }

  // Made only once there is a pair to compare.
  const std::vector<Vector>& key_columns() {
    for (std::size_t i = key_columns_.size(); i < positions_.size(); ++i) {
      const ColumnLayout layout{table_.columns[positions_[i]].type.full_lane()};
      key_columns_.push_back(rows_.concatenate_column(positions_[i], layout, arena_));
    }
    return key_columns_;
  }

  const BatchCollection& rows_;
  const TableDefinition& table_;
  std::vector<std::size_t> positions_;
  RowIndex* firsts_;
  QueryContext& context_;
  Arena arena_;
  std::uint64_t* hashes_;
  std::vector<Vector> key_columns_;
};

}  // namespace

const RowIndex* find_first_equal_keys(const BatchCollection& rows, const TableDefinition& table,
                                      const KeyDefinition& key, Arena& arena, QueryContext& context) {
  auto* firsts = arena.allocate<RowIndex>(rows.row_count());
  std::iota(firsts, firsts + rows.row_count(), 0);
  if (rows.row_count() > 1) EqualKeySearch(rows, table, key, firsts, context).run();
  return firsts;
}

}  // namespace tiercel
