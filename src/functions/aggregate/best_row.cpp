#include "functions/aggregate/best_row.h"

#include "functions/aggregate/group_array.h"
#include "functions/aggregate/order_encoder.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Finds the rows that beat their group's key, and hands their values to an accumulator that keeps the last.
template <typename Key>
class BestRow final : public Accumulator {
 public:
  BestRow(const AccumulatorContext& context, const BestRowRule& rule, OrderEncoder order)
      : rule_(rule),
        order_(std::move(order)),
        strings_(context.strings),
        keys_(strings_.pool()),
        has_key_(strings_.pool()),
        values_(kLastValueOrNull.make(context)) {}

  void resize(std::size_t group_count) override {
    keys_.resize_zeroed(group_count);
    has_key_.resize_zeroed(group_count);
    values_->resize(group_count);
  }

  void update(const GroupedRows& rows, const Vector* arguments, Arena& scratch) override {
    const std::size_t count = rows.count();
    const auto valid_rows = [&](bool wanted, const Vector& column) {
      return !wanted || column.validity == nullptr ? nullptr : flatten(column, count, scratch).validity;
    };
    const std::uint64_t* offered = intersect_validity(valid_rows(rule_.skips_null_value, arguments[0]),
                                                      valid_rows(rule_.skips_null_key, arguments[1]), count, scratch);
    const auto is_offered = [&](std::size_t row) { return offered == nullptr || test_bit(offered, row); };
    const Winners winners = compete(rows, order_.encode(arguments + 1, count, scratch), is_offered, scratch);
    if (winners.count == 0) return;
    const Vector values = gather(arguments[0], winners.rows, winners.count, scratch);
    values_->update(GroupedRows::scattered(winners.count, winners.groups), &values, scratch);
  }

  void merge(const GroupedRows& rows, const Vector* states, Arena& scratch) override {
    const auto* holds = to_lane(states[1], rows.count(), Lane::kInt8, scratch).template values<std::int8_t>();
    const auto is_offered = [&](std::size_t row) { return holds[row] != 0; };
    const Winners winners =
        compete(rows, to_lane(states[2], rows.count(), lane_of<Key>(), scratch), is_offered, scratch);
    if (winners.count == 0) return;
    const Vector values[] = {gather(states[0], winners.rows, winners.count, scratch),
                             gather(states[1], winners.rows, winners.count, scratch)};
    values_->merge(GroupedRows::scattered(winners.count, winners.groups), values, scratch);
  }

  void read(std::size_t first_group, std::size_t group_count, Vector* states, Arena& scratch) const override {
    values_->read(first_group, group_count, states, scratch);
    states[2] = flat_vector(keys_.data() + first_group);
    states[2].stable = true;
  }

 private:
  struct Winners {
    RowIndex* rows;
    RowIndex* groups;
    std::size_t count = 0;
  };

  template <typename IsOffered>
  Winners compete(const GroupedRows& rows, const Vector& key_column, const IsOffered& is_offered, Arena& scratch) {
    const RowIndex* groups = rows.groups(scratch);
    const Key* offered = key_column.values<Key>();
    Key* keys = keys_.data();
    bool* has_key = has_key_.data();
    auto* leaders = scratch.allocate<RowIndex>(rows.count());
    std::size_t leader_count = 0;
    for (std::size_t row = 0; row < rows.count(); ++row) {
      const RowIndex group = groups[row];
      if (!is_offered(row) || !(offered[row] < keys[group] || !has_key[group])) continue;
      keys[group] = offered[row];
      has_key[group] = true;
      leaders[leader_count++] = static_cast<RowIndex>(row);
    }
    // A row that was beaten within the batch needs no copy.
    Winners winners{leaders, scratch.allocate<RowIndex>(leader_count)};
    for (const RowIndex row : std::span(leaders, leader_count)) {
      winners.rows[winners.count] = row;
      winners.groups[winners.count] = groups[row];
      winners.count += keys[groups[row]] == offered[row] ? 1 : 0;
    }
    if constexpr (std::is_same_v<Key, StringRef>) {
      for (const RowIndex group : std::span(winners.groups, key_column.stable ? 0 : winners.count)) {
        keys[group] = copy_string(keys[group].view(), strings_);
      }
    }
    return winners;
  }

  const BestRowRule& rule_;
  OrderEncoder order_;
  Arena& strings_;
  GroupArray<Key> keys_;
  GroupArray<bool> has_key_;
  std::unique_ptr<Accumulator> values_;
};

}  // namespace

std::unique_ptr<Accumulator> make_best_row(const AccumulatorContext& context, const BestRowRule& rule) {
  std::vector<AggregateArgument> keys(context.arguments.begin() + 1, context.arguments.end());
  if (rule.first_direction) keys[0].direction = *rule.first_direction;
  if (rule.skips_null_key) keys[0].facts.nullable = false;
  if (rule.reverses_order) {
    for (AggregateArgument& key : keys) key.direction = {!key.direction.descending, !key.direction.nulls_first};
  }
  OrderEncoder order(keys);
  if (order.lane() == Lane::kString) return std::make_unique<BestRow<StringRef>>(context, rule, std::move(order));
  return std::make_unique<BestRow<std::int64_t>>(context, rule, std::move(order));
}

}  // namespace tiercel
