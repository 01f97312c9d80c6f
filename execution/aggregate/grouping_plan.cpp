#include "execution/aggregate/grouping_plan.h"

#include <algorithm>

#include "execution/spill/budget.h"

namespace tiercel {

GroupingPlan::GroupingPlan(std::vector<AggregateArgument> keys, double expected_rows, double expected_groups,
                           QueryContext& context)
    : context_(context),
      keys_(std::move(keys)),
      codec_(keys_, context.optimizations.enabled("packed_group_keys")),
      kept_key_states_(keys_.size()),
      max_array_bytes_(thread_share_bytes(context)),
      expected_worker_rows_(expected_rows / static_cast<double>(context.scheduler.thread_count())),
      expected_groups_(expected_groups),
      uses_arrays_(context.optimizations.enabled("direct_aggregation")),
      follows_runs_(codec_.column_count() == 1 && context.optimizations.enabled("clustered_aggregation")),
      sums_in_registers_(context.optimizations.enabled("register_aggregation")),
      may_bypass_(context.optimizations.enabled("aggregation_bypass")),
      remembers_codes_(context.optimizations.enabled("dictionary_grouping")) {
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    if (codec_.is_reversible(key)) continue;
    kept_key_states_[key] =
        add_accumulator({.kind = &kFirstValue, .arguments = {keys_[key]}, .argument_columns = {key}});
  }
}

std::size_t GroupingPlan::add_accumulator(AccumulatorPlan accumulator) {
  const std::size_t first_column = accumulator.argument_columns.empty() ? 0 : 1 + accumulator.argument_columns.front();
  if (by_first_column_.size() <= first_column) by_first_column_.resize(first_column + 1);
  for (const std::size_t position : by_first_column_[first_column]) {
    const AccumulatorPlan& known = accumulators_[position];
    if (known.kind == accumulator.kind && known.pass == accumulator.pass &&
        known.argument_columns == accumulator.argument_columns && known.filter_column == accumulator.filter_column &&
        std::ranges::equal(known.arguments, accumulator.arguments, {}, &AggregateArgument::direction,
                           &AggregateArgument::direction)) {
      return known.first_state;
    }
  }
  const bool keeps_text = !accumulator.arguments.empty() && accumulator.arguments[0].layout().lane == Lane::kString;
  group_bytes_ += keeps_text ? sizeof(StringRef) : sizeof(std::int64_t) * accumulator.kind->column_count;
  holds_rows_ |= accumulator.kind->holds_rows;
  by_first_column_[first_column].push_back(accumulators_.size());
  accumulator.first_state = state_count_;
  state_count_ += accumulator.kind->column_count;
  return accumulators_.emplace_back(std::move(accumulator)).first_state;
}

std::optional<std::size_t> GroupingPlan::row_count_state() const {
  for (const AccumulatorPlan& accumulator : accumulators_) {
    if (accumulator.kind == &kRowCount && accumulator.argument_columns.empty() && !accumulator.filter_column) {
      return accumulator.first_state;
    }
  }
  return std::nullopt;
}

Vector GroupingPlan::key_values(std::size_t key, const Batch& groups, Arena& arena) const {
  if (codec_.is_reversible(key)) return codec_.decode(key, groups.columns.data(), groups.row_count, arena);
  const Vector* states = &groups.columns[codec_.column_count() + kept_key_states_[key]];
  return chosen_values(keys_[key].layout(), states, groups.row_count, arena);
}

std::size_t GroupingPlan::table_bytes(std::size_t group_count) const {
  constexpr std::size_t kIndexBytes = 16;
  const std::size_t key_bytes = codec_.word_count() * sizeof(std::int64_t) + codec_.string_count() * sizeof(StringRef);
  // The columns grow by doubling, and are copied when the table is emptied.
  return group_count * (2 * (key_bytes + group_bytes_) + kIndexBytes);
}

// Finishing a group copies the rows that it holds, and its result may be as large again.
std::size_t GroupingPlan::kept_bytes(const Arena& strings) const {
  return strings.reserved_bytes() * (holds_rows_ ? 3 : 1);
}

bool GroupingPlan::suits_array(double row_count, double group_count) const {
  // An array this small is cleared and scanned in less time than a hash table is set up.
  constexpr double kTrivialBytes = 16 << 10;
  // An array this small stays in cache, so it does not matter how thinly it is used.
  constexpr double kCachedBytes = 512 << 10;
  constexpr double kMaxBytes = 256 << 20;
  // Clearing and merging so many bytes costs about what hashing one row does.
  constexpr double kBytesPerRow = 32;
  constexpr double kMaxSlotsPerGroup = 64;

  if (keys_.empty()) return true;
  if (!uses_arrays_ || !codec_.domain()) return false;
  const auto slots = static_cast<double>(*codec_.domain());
  const double bytes = slots * static_cast<double>(group_bytes_);
  if (bytes <= kTrivialBytes) return true;
  return bytes <= std::min({kMaxBytes, static_cast<double>(max_array_bytes_) / 2, kBytesPerRow * row_count}) &&
         (bytes <= kCachedBytes || slots <= kMaxSlotsPerGroup * group_count);
}

}  // namespace tiercel
