// Functions that compare a list's elements: searches, sets and sorts. Items compare as their bytes do.
#include <algorithm>
#include <numeric>

#include "common/ascii.h"
#include "common/error.h"
#include "functions/families.h"
#include "functions/nested/nested_support.h"
#include "types/packed_item.h"

namespace tiercel {
namespace {

using enum TypeId;
using Bytes = std::string_view;

// From 1, or 0 if the needle is not there.
template <typename Result>
Vector find_needles(const Call& call, Result result) {
  const PackedRows lists(call, 0);
  const PackedItems needles = argument_items(call, 1);
  const Type& element = argument_type(call, 1);
  const std::size_t stride = element.packed_bytes().value_or(0);
  const bool is_canonical = !element.is_floating() && element != kInterval;
  return compute_rows(call, [&](std::size_t row) {
    const Bytes needle = packed::comparable(element, needles[row]);
    std::int32_t position = 1;
    for (Bytes rest = lists.bytes(row); !rest.empty(); ++position) {
      const Bytes item = rest.substr(0, stride != 0 ? stride : packed::item_bytes(element, rest));
      if (is_canonical ? item.back() == needle.back() && item == needle : packed::comparable(element, item) == needle)
        return result(position);
      rest.remove_prefix(item.size());
    }
    return result(0);
  });
}

Vector contains_needle(const Call& call) {
  return find_needles(call, [](std::int32_t position) { return position != 0; });
}

Vector position_of_needle(const Call& call) {
  return find_needles(call,
                      [](std::int32_t position) { return position != 0 ? std::optional(position) : std::nullopt; });
}

// The items of one list that are not NULL, for lookups.
class ItemSet {
 public:
  explicit ItemSet(const Type& element) : element_(element) {}

  void assign(std::span<const Bytes> items) {
    keys_.clear();
    for (const Bytes item : items) {
      if (!packed::is_null(item)) keys_.push_back(packed::comparable(element_, item));
    }
    std::ranges::sort(keys_);
    keys_.erase(std::ranges::unique(keys_).begin(), keys_.end());
    taken_.assign(keys_.size(), false);
  }
  std::size_t size() const { return keys_.size(); }
  bool contains(Bytes item) const { return std::ranges::binary_search(keys_, packed::comparable(element_, item)); }
  // True for the first call with each member.
  bool take(Bytes item) {
    const auto found = std::ranges::equal_range(keys_, packed::comparable(element_, item));
    if (found.empty()) return false;
    auto taken = taken_[static_cast<std::size_t>(found.begin() - keys_.begin())];
    const bool is_first = !taken;
    taken = true;
    return is_first;
  }

 private:
  const Type& element_;
  std::vector<Bytes> keys_;
  std::vector<bool> taken_;
};

// The distinct elements of the first list that the last has too.
Vector intersect_lists(const Call& call) {
  PackedRows lists(call, 0);
  PackedRows others(call, call.arguments.size() - 1);
  ItemSet members(call.site.type.element());
  return build_values(call, [&](std::size_t row, std::string& result) {
    members.assign(others.items(row));
    for (const Bytes item : lists.items(row)) {
      if (members.take(item)) result += item;
    }
    return !lists.is_null(row);
  });
}

Vector count_distinct(const Call& call) {
  PackedRows lists(call, 0);
  ItemSet members(argument_type(call, 0).element());
  return compute_rows(call, [&](std::size_t row) {
    members.assign(lists.items(row));
    return static_cast<std::int64_t>(members.size());
  });
}

template <bool kAll>
Vector has_elements(const Call& call) {
  PackedRows lists(call, 0);
  PackedRows wanted(call, 1);
  ItemSet members(argument_type(call, 0).element());
  return compute_rows(call, [&](std::size_t row) {
    members.assign(lists.items(row));
    return kAll != std::ranges::any_of(wanted.items(row), [&](Bytes item) {
             return !packed::is_null(item) && members.contains(item) != kAll;
           });
  });
}

// Whether the argument is the second of two words.
bool chooses(const Call& call, std::size_t argument, std::string_view no, std::string_view yes) {
  if (argument >= call.arguments.size()) return false;
  const Value* word = call.site.arguments[argument].constant;
  if (word == nullptr) throw Error(ErrorCode::kInvalidQuery, "the order of a list must be a constant");
  if (word->is_null() || equal_ignoring_case(word->as_string(), no)) return false;
  if (equal_ignoring_case(word->as_string(), yes)) return true;
  throw Error(ErrorCode::kInvalidArgument, "the order must be '{}' or '{}', not {}", no, yes, word->to_sql());
}

enum class SortResult : std::uint8_t { kSorted, kReversed, kPositions };

template <SortResult kResult>
Vector sort_lists(const Call& call) {
  constexpr bool kIsReverse = kResult == SortResult::kReversed;
  const bool descends = kIsReverse || chooses(call, 1, "ASC", "DESC");
  const bool nulls_first = chooses(call, kIsReverse ? 1 : 2, "NULLS LAST", "NULLS FIRST");
  PackedRows lists(call, 0);
  std::vector<std::int64_t> order;
  return build_values(call, [&](std::size_t row, std::string& result) {
    const std::vector<Bytes>& items = lists.items(row);
    const auto item_at = [&](std::int64_t position) { return items[static_cast<std::size_t>(position)]; };
    order.resize(items.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](std::int64_t a, std::int64_t b) {
      if (item_at(a).front() != item_at(b).front()) return packed::is_null(item_at(a)) == nulls_first;
      const int sign = item_at(a).compare(item_at(b));
      return sign == 0 ? a < b : (sign < 0) != descends;
    });
    for (char number[1 + sizeof(std::int64_t)] = {packed::kValue}; const std::int64_t position : order) {
      packed::write_fixed(position + 1, number + 1);
      result += kResult == SortResult::kPositions ? Bytes(number, sizeof(number)) : item_at(position);
    }
    return true;
  });
}

template <SortResult kResult>
std::vector<ScalarFunction> sort_overloads() {
  ScalarFunction sort = {.parameters = {kList},
                         .result = kResult == SortResult::kPositions ? Type::list(kBigInt) : kList,
                         .kernel = sort_lists<kResult>};
  std::vector<ScalarFunction> overloads = {sort};
  sort.folded_argument = 1;
  sort.can_fail = true;
  while (overloads.size() < (kResult == SortResult::kReversed ? 2 : 3)) {
    sort.parameters.emplace_back(kVarchar);
    overloads.push_back(sort);
  }
  return overloads;
}

}  // namespace

void register_list_search_functions(FunctionRegistry& registry) {
  const ScalarFunction contains = {{kList, kAnyType}, kBoolean, contains_needle, bind_list_and_needle};
  const auto bind_pair = [](Binding& binding) { bind_common_list(binding, 2); };
  registry.add_scalar({"list_contains",
                       {"list_has", "array_contains", "array_has"},
                       "list, x",
                       "`x IN list`: whether an element equals x.",
                       {"list_contains([1, NULL], 2)", "false"}},
                      {contains});
  registry.add_overloads("contains", {contains});
  registry.add_scalar({"list_position",
                       {"list_indexof", "array_position", "array_indexof"},
                       "list, x",
                       "The first position of x, which may be NULL; NULL if there is none.",
                       {"list_position([5, NULL], NULL)", "2"}},
                      {{.parameters = {kList, kAnyType},
                        .result = kInteger,
                        .kernel = position_of_needle,
                        .bind = bind_list_and_needle,
                        .analyze = may_give_null,
                        .sees_nulls = true}});
  registry.add_scalar({"list_has_any",
                       {"array_has_any"},
                       "list, others",
                       "`&&`: whether they share an element that is not NULL.",
                       {"[1, 2] && [2, 3]", "true"}},
                      {{{kList, kList}, kBoolean, has_elements<false>, bind_pair}});
  registry.add_scalar({"list_has_all",
                       {"array_has_all"},
                       "list, others",
                       "`@>`, or reversed `<@`: whether the list has each of the others that is not NULL.",
                       {"[1, 2] @> [2, 3]", "false"}},
                      {{{kList, kList}, kBoolean, has_elements<true>, bind_pair}});
  registry.add_scalar({"list_intersect",
                       {"array_intersect"},
                       "list, others",
                       "The distinct elements that both have, without NULL.",
                       {"list_intersect([3, 1, 2, 3], [2, 3])", "[3, 2]"}},
                      {{.parameters = {kList, kList},
                        .result = kList,
                        .kernel = intersect_lists,
                        .bind = bind_pair,
                        .sees_nulls = true}});
  registry.add_scalar({"list_distinct",
                       {"array_distinct"},
                       "list",
                       "Each element once, without NULL.",
                       {"list_distinct([2, 1, NULL, 2])", "[2, 1]"}},
                      {{{kList}, kList, intersect_lists}});
  registry.add_scalar(
      {"list_unique", {"array_unique"}, "list", "The number of those.", {"list_unique([2, 1, NULL, 2])", "2"}},
      {{{kList}, kUBigInt, count_distinct}});
  registry.add_scalar({"list_sort",
                       {"array_sort"},
                       "list[, 'ASC' or 'DESC'[, 'NULLS LAST' or 'NULLS FIRST']]",
                       "The elements in order.",
                       {"list_sort([2, NULL, 1])", "[1, 2, NULL]"}},
                      sort_overloads<SortResult::kSorted>());
  registry.add_scalar({"list_reverse_sort",
                       {"array_reverse_sort"},
                       "list[, 'NULLS LAST' or 'NULLS FIRST']",
                       "The elements from the greatest.",
                       {"list_reverse_sort([1, NULL, 2])", "[2, 1, NULL]"}},
                      sort_overloads<SortResult::kReversed>());
  registry.add_scalar({"list_grade_up",
                       {"array_grade_up", "grade_up"},
                       "list[, order[, order of NULLs]]",
                       "The positions of the elements, as list_sort() orders them.",
                       {"list_grade_up([20, 30, 10])", "[3, 1, 2]"}},
                      sort_overloads<SortResult::kPositions>());
}

}  // namespace tiercel
