#include "execution/aggregate/direct_table.h"

#include "types/vector_ops.h"

namespace tiercel {

DirectTable::DirectTable(const GroupingPlan& plan, Arena& strings)
    : plan_(plan),
      domain_(plan.codec().domain().value()),
      states_(plan, strings, plan.expected_worker_rows()),
      occurred_(strings.pool()) {
  states_.resize(domain_);
  if (!plan.row_count_state()) occurred_.resize_zeroed(domain_);
}

void DirectTable::update(std::size_t pass, const Batch& batch, Arena& scratch) {
  const RowIndex* keys =
      domain_ == 1 ? nullptr : plan_.codec().encode_in_domain(batch.columns.data(), batch.row_count, scratch);
  states_.update(pass, place(keys, batch.row_count), batch, scratch);
}

void DirectTable::merge(const Batch& groups, Arena& scratch) {
  const RowIndex* keys =
      domain_ == 1 ? nullptr : to_lane(groups.columns[0], groups.row_count, Lane::kInt32, scratch).values<RowIndex>();
  states_.merge(place(keys, groups.row_count), groups.columns.data() + plan_.codec().column_count(), scratch);
}

GroupedRows DirectTable::place(const RowIndex* keys, std::size_t count) {
  const GroupedRows rows = domain_ == 1 ? GroupedRows::one_group(count, 0) : states_.scatter(keys, count, domain_);
  if (first_unseen_ < occurred_.size()) mark_occurred(keys, count, domain_ == 1 ? 1 : rows.few_groups());
  return rows;
}

void DirectTable::mark_occurred(const RowIndex* keys, std::size_t count, std::uint32_t few_groups) {
  std::int8_t* occurred = occurred_.data();
  if (few_groups != 0) {
    for (; few_groups != 0; few_groups &= few_groups - 1) occurred[std::countr_zero(few_groups)] = 1;
  } else {
#pragma GCC unroll 4
    for (std::size_t row = 0; row < count; ++row) occurred[keys[row]] = 1;
  }
  const void* unseen = std::memchr(occurred + first_unseen_, 0, domain_ - first_unseen_);
  first_unseen_ =
      unseen == nullptr ? domain_ : static_cast<std::size_t>(static_cast<const std::int8_t*>(unseen) - occurred);
}

}  // namespace tiercel
