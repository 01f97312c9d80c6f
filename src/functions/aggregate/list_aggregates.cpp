// The aggregates that give a list or a map. Each holds its rows as packed items, which joined are the group's list.
#include <algorithm>

#include "common/error.h"
#include "functions/aggregate/held_rows.h"
#include "types/packed_item.h"

namespace tiercel {
namespace {

using Items = std::vector<std::string_view>;

Vector finish_list(const FinishInput& input) {
  const Value no_separator = Value::varchar("");
  FinishInput joined = input;
  joined.parameter = &no_separator;
  return finish_joined(joined);
}

// Rewrites each group's list from its sorted items, of which none is NULL. A group that has none is NULL.
template <typename Rewrite>
Vector finish_sorted(const FinishInput& input, Rewrite rewrite) {
  const Type& element = input.arguments[0].type.element();
  const Vector lists = finish_list(input);
  auto* results = input.arena.allocate_zeroed<StringRef>(input.group_count);
  auto* validity = input.arena.allocate_zeroed<std::uint64_t>(mask_words(input.group_count));
  Items items;
  std::string result;
  for (std::size_t group = 0; group < input.group_count; ++group) {
    items.clear();
    for (std::string_view rest = lists.values<StringRef>()[group].view(); !rest.empty();) {
      if (const std::string_view item = packed::take_item(element, rest); !packed::is_null(item)) items.push_back(item);
    }
    std::ranges::sort(items);
    result.clear();
    rewrite(items, result);
    if (result.empty()) continue;
    results[group] = copy_string(result, input.arena);
    set_bit(validity, group);
  }
  return flat_vector(results, validity);
}

std::vector<std::pair<std::string_view, std::size_t>> count_runs(const Items& items, const Type& element) {
  std::vector<std::pair<std::string_view, std::size_t>> runs;
  for (const std::string_view item : items) {
    if (runs.empty() || packed::comparable(element, runs.back().first) != packed::comparable(element, item))
      runs.emplace_back(item, 0);
    ++runs.back().second;
  }
  return runs;
}

Vector finish_histogram(const FinishInput& input) {
  return finish_sorted(input, [&](const Items& items, std::string& entries) {
    for (const auto& [item, count] : count_runs(items, input.arguments[0].type.element())) {
      char packed_count[1 + sizeof(Int128)] = {packed::kValue};
      packed::write_fixed(Int128{count}, packed_count + 1);
      (entries += packed::kValue).append(item).append(packed_count, sizeof(packed_count));
    }
  });
}

std::size_t wanted_count(const FinishInput& input) { return static_cast<std::size_t>(input.parameter->as_integral()); }

Vector finish_commonest(const FinishInput& input) {
  return finish_sorted(input, [&](const Items& items, std::string& result) {
    auto runs = count_runs(items, input.arguments[0].type.element());
    std::ranges::stable_sort(runs, std::greater(), [](const auto& run) { return run.second; });
    runs.resize(std::min(runs.size(), wanted_count(input)));
    for (const auto& run : runs) result += run.first;
  });
}

// With kPairs, each item is a key and the value to give.
template <bool kGreatest, bool kPairs>
Vector finish_extremes(const FinishInput& input) {
  return finish_sorted(input, [&](Items& items, std::string& result) {
    if (kGreatest) std::ranges::reverse(items);
    std::size_t room = wanted_count(input);
    for (std::string_view item : items) {
      if (kPairs) item.remove_prefix(1);
      if (kPairs && (packed::is_null(packed::take_item(input.arguments[0].type.element().fields()[0].type, item)) ||
                     packed::is_null(item)))
        continue;
      result += item;
      if (--room == 0) break;
    }
  });
}

template <Vector (*kFinish)(const FinishInput&)>
std::optional<AggregateRecipe> choose_list(AggregateArguments arguments) {
  return AggregateRecipe{{}, arguments[0].type, {&kHeldSequence}, kFinish};
}

template <bool kGreatest>
std::optional<AggregateRecipe> choose_by_key(AggregateArguments arguments) {
  const Type& pair = arguments[0].type.element();
  if (pair != TypeId::kStruct || pair.fields().size() != 2) return std::nullopt;
  return AggregateRecipe{{}, Type::list(pair.fields()[1].type), {&kHeldValues}, finish_extremes<kGreatest, true>};
}

std::optional<AggregateRecipe> choose_histogram(AggregateArguments arguments) {
  return AggregateRecipe{
      {}, Type::map(arguments[0].type.element(), TypeId::kUBigInt), {&kHeldValues}, finish_histogram};
}

Value check_count(std::span<const Value> constants) {
  constexpr std::int64_t kMaxCount = 1'000'000;
  const Value& count = constants[0];
  if (!count.is_null() && count.as_integral() > 0 && count.as_integral() < kMaxCount) return count;
  throw Error(ErrorCode::kInvalidArgument, "the number of values must be above 0 and below {}, not {}", kMaxCount,
              count.to_string());
}

}  // namespace

void add_list_aggregates(std::vector<AggregateFunction>& functions) {
  const auto add = [&](FunctionInfo info, decltype(AggregateFunction::choose) choose) {
    const bool takes_count = info.parameters != "x";
    functions.push_back(
        {.info = std::move(info),
         .accepts = takes_count ? "ANY, BIGINT" : "ANY",
         .choose = choose,
         .constants = takes_count ? AggregateConstants{{TypeId::kBigInt}, 0, check_count} : AggregateConstants{},
         .takes_item = true});
  };
  add({"list",
       {"array_agg"},
       "x",
       "Every x, NULLs too.",
       {"list(x ORDER BY x) FROM (VALUES (2), (NULL), (1)) t(x)", "[1, 2, NULL]"}},
      choose_list<finish_list>);
  add({"histogram",
       {},
       "x",
       "A map from each x to its count.",
       {"histogram(x) FROM (VALUES (2), (1), (2)) t(x)", "{1=1, 2=2}"}},
      choose_histogram);
  add({"approx_top_k",
       {},
       "x, n",
       "The n commonest x. It is exact.",
       {"approx_top_k(x, 1) FROM (VALUES (2), (1), (2)) t(x)", "[2]"}},
      choose_list<finish_commonest>);
  add({"min_n", {}, "x, n", "`min(x, n)`: the n least x.", {"min(range, 2) FROM range(5)", "[0, 1]"}},
      choose_list<finish_extremes<false, false>>);
  add({"max_n", {}, "x, n", "`max(x, n)`: the n greatest x.", {"max(range, 2) FROM range(5)", "[4, 3]"}},
      choose_list<finish_extremes<true, false>>);
  add({"arg_min_n",
       {},
       "(key, x), n",
       "`arg_min(x, key, n)`: the x of the n least keys.",
       {"arg_min(range, -range, 2) FROM range(5)", "[4, 3]"}},
      choose_by_key<false>);
  add({"arg_max_n",
       {},
       "(key, x), n",
       "`arg_max(x, key, n)`: the x of the n greatest keys.",
       {"arg_max(range, -range, 2) FROM range(5)", "[0, 1]"}},
      choose_by_key<true>);
}

}  // namespace tiercel
