#include "formats/parquet/page_rows.h"

#include <algorithm>

#include "types/fetch_kernels.h"
#include "types/filter_kernels.h"
#include "types/mask_bits.h"
#include "types/vector_arrays.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {
namespace {

const RowIndex* value_indexes(const Presence& presence, Arena& arena) {
  if (presence.validity == nullptr || presence.value_count == 0) return nullptr;
  auto* indexes = arena.allocate<RowIndex>(presence.row_count);
  const auto last = static_cast<RowIndex>(presence.value_count - 1);
  RowIndex next = 0;
  for (std::size_t row = 0; row < presence.row_count; ++row) {
    indexes[row] = std::min(next, last);
    next += static_cast<RowIndex>(test_bit(presence.validity, row));
  }
  return indexes;
}

}  // namespace

PageRows::PageRows(const Presence& presence, Vector values, std::shared_ptr<const Buffer> page, Arena& arena)
    : presence_(presence), indexes_(value_indexes(presence, arena)), page_(std::move(page)), decoded_(values) {
  if (indexes_ == nullptr) return;
  decoded_ = gather(values, indexes_, presence.row_count, arena);
  decoded_.validity = presence.validity;
}

PageRows::PageRows(const Presence& presence, const PlainValues& values, std::shared_ptr<const Buffer> page,
                   Arena& arena)
    : presence_(presence), indexes_(value_indexes(presence, arena)), page_(std::move(page)), plain_(values) {}

Vector PageRows::select(const RowSelection& selection, Arena& arena) const {
  if (!plain_) return select_rows(decoded_, selection, arena);
  if (indexes_ == nullptr && selection.contiguous()) return plain_->slice(selection.first, selection.count, arena);
  const RowIndex* rows = selected_rows(selection, arena);
  if (indexes_ == nullptr) return plain_->pick(rows, selection.count, arena);
  auto* indexes = arena.allocate<RowIndex>(selection.count);
  gather_array(indexes_, sizeof(RowIndex), rows, selection.count, indexes);
  Vector values = plain_->pick(indexes, selection.count, arena);
  values.validity = select_validity(presence_.validity, selection, arena);
  return values;
}

void PageRows::filter_codes(const ColumnFilter& filter, std::uint64_t* mask, Arena& arena) const {
  if (!decoded_.is_dictionary()) return clear_mask(mask, presence_.row_count);  // It has only NULLs.
  apply_filter(filter, decoded_.codes(), presence_.row_count, mask, arena);
}

void PageRows::filter(const ColumnFilter& filter, std::uint64_t* mask, Arena& arena) const {
  constexpr std::size_t kMaxSweptRowsPerLiveRow = 8;
  const std::size_t row_count = presence_.row_count;
  if (!plain_ || std::holds_alternative<IsNull>(filter)) {
    return apply_filter(filter, plain_ ? Vector{.validity = presence_.validity} : decoded_, row_count, mask, arena);
  }
  intersect_mask(mask, presence_.validity, row_count);
  const auto* match = std::get_if<TextMatch>(&filter);
  if (match != nullptr && !match->pattern.middles.empty() &&
      count_set_bits(mask, row_count) * kMaxSweptRowsPerLiveRow >= row_count) {
    return filter_by_search(*match, mask, arena);
  }
  filter_live_rows(filter, mask, arena);
}

void PageRows::filter_by_search(const TextMatch& match, std::uint64_t* mask, Arena& arena) const {
  std::uint64_t* verdicts = plain_->search(match.pattern, arena);
  if (indexes_ != nullptr) {
    const std::uint64_t* by_value =
        std::exchange(verdicts, arena.allocate<std::uint64_t>(mask_words(presence_.row_count)));
    gather_bits(by_value, indexes_, presence_.row_count, verdicts);
  }
  for (std::size_t word = 0; word < mask_words(presence_.row_count); ++word) {
    mask[word] &= match.negated ? ~verdicts[word] : verdicts[word];
  }
}

void PageRows::filter_live_rows(const ColumnFilter& filter, std::uint64_t* mask, Arena& arena) const {
  Arena scratch(arena.pool());
  for (std::size_t first = 0; first < presence_.row_count; first += kBatchRows, mask += kBatchRows / 64) {
    const std::size_t extent = std::min(kBatchRows, presence_.row_count - first);
    const std::size_t count = count_set_bits(mask, extent);
    if (count == 0) continue;
    scratch.reset();
    std::uint64_t verdicts[kBatchRows / 64 + 1] = {};
    fill_mask(verdicts, count);
    apply_filter(filter, select({count, static_cast<RowIndex>(first), extent, nullptr, mask}, scratch), count, verdicts,
                 scratch);
    keep_by_rank(verdicts, extent, mask);
  }
}

}  // namespace tiercel::parquet
