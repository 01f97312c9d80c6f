// Between text and lists of its parts.
#include <algorithm>

#include "common/error.h"
#include "functions/families.h"
#include "functions/nested/nested_support.h"
#include "functions/regex.h"
#include "functions/utf8.h"
#include "types/packed_item.h"
#include "types/text_pattern.h"

namespace tiercel {
namespace {

using enum TypeId;
using Text = std::string_view;

void append_text(Text text, std::string& items) {
  static const Type kText = kVarchar;
  const std::size_t start = items.size();
  items.resize(start + packed::string_item_bytes(kText, text));
  packed::write_string_item(kText, text, &items[start]);
}

// find(row, rest) gives the first separator as a part of `rest`, or nothing. An empty one parts the characters.
template <typename Find>
Vector split_rows(const Call& call, Find find) {
  return build_values(call, [&](std::size_t row, std::string& items) {
    if (!call.arguments[0].is_valid(row)) return false;
    Text rest = text_at(call.arguments[0], row);
    while (!rest.empty() && call.arguments[1].is_valid(row)) {
      const std::optional<Text> separator = find(row, rest);
      if (!separator) break;
      auto size = static_cast<std::size_t>(separator->data() - rest.data());
      if (separator->empty() && size == 0) size = skip_characters(rest, 0, 1);
      if (separator->empty() && size == rest.size()) break;
      append_text(rest.substr(0, size), items);
      rest.remove_prefix(size + separator->size());
    }
    append_text(rest, items);
    return true;
  });
}

Vector split_at_text(const Call& call) {
  return split_rows(call, [&](std::size_t row, Text rest) -> std::optional<Text> {
    const Text separator = text_at(call.arguments[1], row);
    const std::size_t at = separator.size() <= 1 ? rest.find(separator) : find_substring(rest, separator);
    return at == Text::npos ? std::nullopt : std::optional(rest.substr(at, separator.size()));
  });
}

Vector split_at_pattern(const Call& call) {
  Regex& regex = Regex::of(call);
  return split_rows(call, [&](std::size_t row, Text rest) -> std::optional<Text> {
    re2::StringPiece found;
    const RE2& compiled = regex.compile(text_at(call.arguments[1], row),
                                        call.arguments.back().is_valid(row) ? options_at(call, 3, row) : Text());
    if (!compiled.Match(piece(rest), 0, rest.size(), RE2::UNANCHORED, &found, 1)) return std::nullopt;
    return Text(found.data(), found.size());
  });
}

// The third argument is a group's number, or a list of names for a struct of the first groups.
template <bool kAll>
Vector extract_groups(const Call& call) {
  Regex& regex = Regex::of(call);
  const Type& match_type = kAll ? call.site.type.element() : call.site.type;
  const bool has_number = call.arguments.size() > 2 && match_type != kStruct;
  const Vector numbers = has_number ? argument_in_lane(call, 2, Lane::kInt32) : Vector();
  std::vector<re2::StringPiece> groups;
  return build_values(call, [&](std::size_t row, std::string& items) {
    const RE2& compiled = regex.compile(text_at(call.arguments[1], row), options_at(call, 4, row));
    const int last = has_number ? numbers.values<std::int32_t>()[numbers.is_constant() ? 0 : row]
                                : static_cast<int>(match_type.fields().size());
    if (last > compiled.NumberOfCapturingGroups())
      throw Error(ErrorCode::kInvalidArgument, "the pattern has {} groups, so no group {}",
                  compiled.NumberOfCapturingGroups(), last);
    if (last < 0) return true;
    groups.assign(static_cast<std::size_t>(last) + 1, {});
    const Text text = text_at(call.arguments[0], row);
    for (std::size_t from = 0; from <= text.size();) {
      const bool matches = compiled.Match(piece(text), from, text.size(), RE2::UNANCHORED, groups.data(), last + 1);
      if (kAll && !matches) break;
      if (kAll && match_type == kStruct) items += packed::kValue;
      for (const re2::StringPiece& group :
           std::span(groups).last(std::max<std::size_t>(match_type.fields().size(), 1))) {
        kAll&& group.data() == nullptr ? void(items += packed::kNull)
                                       : append_text(matches ? Text(group.data(), group.size()) : Text(), items);
      }
      if (!kAll) break;
      from = static_cast<std::size_t>(groups[0].data() - text.data()) + groups[0].size();
      if (groups[0].empty()) from = std::max(from + 1, skip_characters(text, from, 1));
    }
    return true;
  });
}

Type struct_of_groups(const Value* names) {
  if (names == nullptr || names->is_null() || names->as_string().empty())
    throw Error(ErrorCode::kInvalidQuery, "the names of the groups must be a constant list that is not empty");
  Schema fields;
  for (const Value& name : names->elements()) {
    if (name.is_null() || name.to_string().empty())
      throw Error(ErrorCode::kInvalidArgument, "the name of a group cannot be NULL or empty");
    fields.push_back({name.to_string(), kVarchar});
  }
  return Type::structure(std::move(fields));
}

// With and without options.
template <bool kAll>
std::vector<ScalarFunction> named_group_overloads() {
  std::vector<ScalarFunction> overloads(2, {.parameters = {kVarchar, kVarchar, kList},
                                            .kernel = extract_groups<kAll>,
                                            .bind =
                                                [](Binding& binding) {
                                                  const Type match = struct_of_groups(binding.arguments[2].constant);
                                                  binding.result = kAll ? Type::list(match) : match;
                                                },
                                            .folded_argument = 2,
                                            .can_fail = true});
  overloads[1].parameters.emplace_back(kVarchar);
  return overloads;
}

Vector join_texts(const Call& call) {
  PackedRows lists(call, 0);
  std::string scratch;
  return build_values(call, [&](std::size_t row, std::string& text) {
    if (lists.is_null(row)) return false;
    const Text separator =
        call.arguments.size() == 2 && call.arguments[1].is_valid(row) ? text_at(call.arguments[1], row) : ",";
    bool has_part = false;
    for (const Text item : lists.items(row)) {
      if (packed::is_null(item)) continue;
      if (std::exchange(has_part, true)) text += separator;
      text += packed::read_string_item(call.site.type, item, scratch);
      check_result_size(text.size());
    }
    return has_part || lists.bytes(row).empty();
  });
}

}  // namespace

void register_splitting_functions(FunctionRegistry& registry) {
  const Type texts = Type::list(kVarchar);
  const auto splitter = [&](std::size_t count, Kernel kernel) {
    return ScalarFunction{.parameters = std::vector<Type>(count, kVarchar),
                          .result = texts,
                          .kernel = kernel,
                          .can_fail = kernel == split_at_pattern,
                          .sees_nulls = true};
  };
  registry.add_scalar({"string_split",
                       {"str_split", "split", "string_to_array"},
                       "text, separator",
                       "The parts between separators.",
                       {"string_split('a,b,', ',')", "[a, b, '']"}},
                      {splitter(2, split_at_text)});
  registry.add_scalar({"string_split_regex",
                       {"str_split_regex", "regexp_split_to_array"},
                       "text, pattern[, options]",
                       "The parts between matches.",
                       {"string_split_regex('a1b22c', '\\d+')", "[a, b, c]"}},
                      {splitter(2, split_at_pattern), splitter(3, split_at_pattern)});
  std::vector<ScalarFunction> extractors = named_group_overloads<true>();
  for (std::vector<Type> parameters = {kVarchar, kVarchar, kInteger, kVarchar}; parameters.size() >= 2;
       parameters.pop_back()) {
    extractors.push_back({.parameters = parameters, .result = texts, .kernel = extract_groups<true>, .can_fail = true});
  }
  registry.add_scalar({"regexp_extract_all",
                       {},
                       "text, pattern[, group[, options]]",
                       "Every match, or a group of each. A list of names in place of the group gives structs, also in "
                       "regexp_extract().",
                       {"regexp_extract_all('a1b22', '\\d+')", "[1, 22]"}},
                      std::move(extractors));
  registry.add_overloads("regexp_extract", named_group_overloads<false>());
  registry.add_scalar({"array_to_string",
                       {"array_to_string_comma_default"},
                       "list[, separator]",
                       "The elements that are not NULL as text, with the separator or a comma in between.",
                       {"array_to_string([1, NULL, 2], '-')", "1-2"}},
                      {{.parameters = {texts, kVarchar},
                        .result = kVarchar,
                        .kernel = join_texts,
                        .analyze = may_give_null,
                        .sees_nulls = true},
                       {{texts}, kVarchar, join_texts, nullptr, may_give_null}});
}

}  // namespace tiercel
