#include "execution/aggregate/group_states.h"

#include "execution/aggregate/key_kernels.h"
#include "functions/aggregate/reduce_kernels.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// A mask of the rows that the accumulator takes, or null for all.
const std::uint64_t* rows_taken(const AccumulatorPlan& plan, const Batch& batch, Arena& scratch) {
  const std::size_t count = batch.row_count;
  std::uint64_t* mask = nullptr;
  if (plan.filter_column) {
    const Vector condition = flatten(batch.columns[*plan.filter_column], count, scratch);
    mask = scratch.allocate<std::uint64_t>(mask_words(count));
    mark_nonzero(condition, count, mask, scratch);
    intersect_mask(mask, condition.validity, count);
  }
  if (plan.kind->takes_nulls) return mask;
  for (const std::size_t column : plan.argument_columns) {
    const Vector& argument = batch.columns[column];
    if (argument.validity == nullptr || (argument.is_constant() && argument.is_valid(0))) continue;
    if (argument.is_constant()) return scratch.allocate_zeroed<std::uint64_t>(mask_words(count));
    if (mask == nullptr) fill_mask(mask = scratch.allocate<std::uint64_t>(mask_words(count)), count);
    intersect_mask(mask, argument.validity, count);
  }
  return mask;
}

void update_one(Accumulator& accumulator, const AccumulatorPlan& plan, const GroupedRows& rows, const Batch& batch,
                Arena& scratch) {
  const std::uint64_t* mask = rows_taken(plan, batch, scratch);
  const std::size_t taken = mask == nullptr ? rows.count() : count_set_bits(mask, rows.count());
  if (taken == 0) return;
  const std::size_t argument_count = plan.kind == &kRowCount ? 0 : plan.argument_columns.size();
  auto* arguments = scratch.allocate<Vector>(argument_count);
  for (std::size_t i = 0; i < argument_count; ++i) {
    Vector argument = batch.columns[plan.argument_columns[i]];
    if (!plan.kind->takes_nulls) argument.validity = nullptr;
    arguments[i] = taken == rows.count() ? argument : compress(argument, mask, rows.count(), taken, scratch);
  }
  if (taken == rows.count()) {
    accumulator.update(rows, arguments, scratch);
  } else {
    accumulator.update(rows.select(mask, taken, scratch), arguments, scratch);
  }
}

}  // namespace

GroupStates::GroupStates(const GroupingPlan& plan, Arena& strings, double expected_rows) : plan_(plan) {
  for (const AccumulatorPlan& accumulator : plan.accumulators()) {
    accumulators_.push_back(accumulator.kind->make({accumulator.arguments, strings, expected_rows, accumulator.kind}));
  }
}

void GroupStates::resize(std::size_t group_count) {
  for (const auto& accumulator : accumulators_) accumulator->resize(group_count);
}

GroupedRows GroupStates::scatter(const RowIndex* groups, std::size_t count, std::size_t group_count) const {
  const bool few = group_count <= GroupedRows::kFewGroups && plan_.sums_in_registers();
  return GroupedRows::scattered(count, groups, few ? groups_present(groups, count) : 0);
}

void GroupStates::update(std::size_t pass, const GroupedRows& rows, const Batch& batch, Arena& scratch) {
  for (std::size_t i = 0; i < accumulators_.size(); ++i) {
    const AccumulatorPlan& plan = plan_.accumulators()[i];
    if (plan.pass.value_or(pass) == pass) update_one(*accumulators_[i], plan, rows, batch, scratch);
  }
}

void GroupStates::merge(const GroupedRows& rows, const Vector* states, Arena& scratch) {
  for (std::size_t i = 0; i < accumulators_.size(); ++i) {
    accumulators_[i]->merge(rows, states + plan_.accumulators()[i].first_state, scratch);
  }
}

void GroupStates::read(std::size_t first_group, std::size_t group_count, Vector* states, Arena& scratch) const {
  for (std::size_t i = 0; i < accumulators_.size(); ++i) {
    accumulators_[i]->read(first_group, group_count, states + plan_.accumulators()[i].first_state, scratch);
  }
}

}  // namespace tiercel
