#include "execution/scan/zone_totals.h"

#include <algorithm>

#include "types/vector_ops.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

bool can_be_totalled(const AggregateOutput& output) {
  const AggregateCall& call = output.call;
  const std::string_view name = function_name(call);
  if (call.filter || call.distinct || call.arguments.size() > 1) return false;
  if (name == "count_star" || name == "count") return true;
  return (name == "min" || name == "max") && call.type == call.arguments[0]->type && call.type != TypeId::kInterval &&
         call.type != TypeId::kNull && !call.type.is_nested() && call.type.collation() == Collation{};
}

// Nothing for text that may have been cut.
std::optional<Value> value_of_end(const Type& type, const ZoneBounds& zone, ZoneEnd end) {
  const bool is_least = end == ZoneEnd::kLeast;
  if (type.is_integral()) return Value::integral(type, is_least ? zone.integers.min : zone.integers.max);
  if (type.is_floating()) return Value::floating(type, is_least ? zone.floats.min : zone.floats.max);
  const std::string_view text = is_least ? zone.min_text : zone.max_text;
  return text.size() < kTextBoundBytes ? std::optional(Value::bytes(type, std::string(text))) : std::nullopt;
}

// The sign of a zero is that of the row that has it.
bool is_float_zero(const Value& value) { return value.type().is_floating() && value.as_floating() == 0; }

}  // namespace

class ZoneTotals::Stream final : public BatchStream {
 public:
  Stream(BatchStream& input, const ZoneTotals& owner) : input_(input), owner_(owner), arena_(owner.context_.memory) {}

  bool next(Batch& batch) override {
    if (!input_.next(batch)) return false;
    for (std::size_t i = 0; i < batch.columns.size(); ++i) {
      Total total = owner_.totals_[i];
      total.add(value_at(batch.columns[i], total.value.type(), 0));
      batch.columns[i] = copy_vector(constant_vector(total.value, arena_), 1, arena_);
      batch.columns[i].stable = false;
    }
    return true;
  }

 private:
  BatchStream& input_;
  const ZoneTotals& owner_;
  Arena arena_;
};

void ZoneTotals::Total::add(const Value& share) {
  if (share.is_null()) return;
  if (kind == Kind::kCount) {
    value = Value::integral(value.type(), value.as_integral() + share.as_integral());
  } else if (value.is_null() || (kind == Kind::kMin ? compare(share, value) < 0 : compare(share, value) > 0)) {
    value = share;
  }
}

std::unique_ptr<ZoneTotals> ZoneTotals::make(const PlanNode& node, const QueryContext& context) {
  const Aggregate& aggregate = *node.as<Aggregate>();
  const bool applies = aggregate.groups.empty() && node.inputs[0]->as<Scan>() != nullptr &&
                       std::ranges::all_of(aggregate.aggregates, can_be_totalled) &&
                       context.optimizations.enabled("zone_map_aggregates");
  return applies ? std::make_unique<ZoneTotals>(node, context) : nullptr;
}

ZoneTotals::ZoneTotals(const PlanNode& node, const QueryContext& context)
    : scan_(*node.inputs[0]->as<Scan>()), context_(context) {
  for (const ColumnId output : node.outputs) {
    const AggregateCall& call =
        std::ranges::find(node.as<Aggregate>()->aggregates, output, &AggregateOutput::column)->call;
    const std::string_view name = function_name(call);
    const Kind kind = name == "min" ? Kind::kMin : name == "max" ? Kind::kMax : Kind::kCount;
    totals_.push_back({kind, call.arguments.empty() ? nullptr : call.arguments[0], empty_result(call)});
  }
}

std::vector<ZoneTotals::Share> ZoneTotals::list_shares(const Total& total, MorselReader& reader,
                                                       std::span<const std::size_t> morsels) const {
  std::vector<Share> shares(morsels.size());
  const auto count_rows = [&](std::size_t i, std::size_t null_count) {
    const std::optional<std::size_t> rows = reader.candidate_count(morsels[i]);
    if (rows) shares[i] = {Value::bigint(static_cast<std::int64_t>(*rows - null_count)), true, true};
  };
  if (!total.argument) {
    for (std::size_t i = 0; i < morsels.size(); ++i) count_rows(i, 0);
    return shares;
  }
  ExpressionBounds bounds(total.argument, scanned_columns(scan_, *total.argument), context_.evaluation());
  bounds.for_each_morsel(reader, morsels, [&](std::size_t i, const ZoneOutcome& outcome) {
    const ZoneBounds& zone = outcome.values;
    if (outcome.may_fail) return;
    if (!zone.may_have_value) {
      shares[i] = {Value(), true, true};
    } else if (total.kind == Kind::kCount) {
      if (!zone.may_have_null || zone.null_count) count_rows(i, zone.null_count.value_or(0));
    } else if (zone.is_bounded) {
      const std::optional<Value> end =
          value_of_end(total.value.type(), zone, total.kind == Kind::kMin ? ZoneEnd::kLeast : ZoneEnd::kGreatest);
      if (end) shares[i] = {*end, true, zone.is_tight && !is_float_zero(*end)};
    }
  });
  return shares;
}

std::size_t ZoneTotals::take(MorselReader& reader, PrunedMorsels& pruned) {
  std::vector<std::vector<Share>> shares;
  for (const Total& total : totals_) shares.push_back(list_shares(total, reader, pruned.morsels));

  std::vector<bool> is_taken(pruned.morsels.size());
  for (std::size_t i = 0; i < is_taken.size(); ++i) {
    is_taken[i] = pruned.passes_whole[i] != 0 &&
                  std::ranges::all_of(shares, [&](const std::vector<Share>& own) { return own[i].is_exact; });
    for (std::size_t t = 0; is_taken[i] && t < totals_.size(); ++t) totals_[t].add(shares[t][i].value);
  }
  // Any other morsel matters only if it may have a value beyond those. Its filters must not be able to fail.
  const auto is_pinned = [&](const ExprPtr& filter) {
    return is_volatile(*filter) || can_fail(*filter, context_.columns);
  };
  const bool has_pinned_filter = std::ranges::any_of(scan_.filters, is_pinned);
  const auto may_change = [&](const Total& total, const Share& share) {
    if (!share.is_known || share.value.is_null()) return !share.is_known;
    if (total.kind == Kind::kCount || total.value.is_null()) return true;
    return total.kind == Kind::kMin ? compare(share.value, total.value) < 0 : compare(share.value, total.value) > 0;
  };
  pruned.keep_if([&](std::size_t i) {
    bool matters = has_pinned_filter && pruned.passes_whole[i] == 0;
    for (std::size_t t = 0; t < totals_.size(); ++t) matters = matters || may_change(totals_[t], shares[t][i]);
    return matters && !is_taken[i];
  });
  return static_cast<std::size_t>(std::count(is_taken.begin(), is_taken.end(), true));
}

std::unique_ptr<BatchStream> ZoneTotals::open(BatchStream& input) { return std::make_unique<Stream>(input, *this); }

}  // namespace tiercel
