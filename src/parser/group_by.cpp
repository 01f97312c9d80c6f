// GROUP BY. ROLLUP, CUBE and GROUPING SETS are multiplied out here, into sets of positions in the list of keys.
#include <span>

#include "parser/grammar.h"

namespace tiercel::syntax {
namespace {

constexpr std::size_t kMaxGroupingSets = 4096;

using KeySet = std::vector<std::size_t>;
using KeySets = std::vector<KeySet>;

KeySet joined(KeySet keys, const KeySet& more) {
  keys.insert(keys.end(), more.begin(), more.end());
  return keys;
}

class GroupByParser {
 public:
  GroupByParser(Parser& parser, ExpressionList& keys) : parser_(parser), keys_(keys) {}

  // Each set of one element with each of the next.
  KeySets parse_list() {
    KeySets sets(1);
    do {
      sets = product(std::move(sets), parse_element());
    } while (list_continues(parser_));
    return sets;
  }

 private:
  KeySets parse_element() {
    const Parser::Nesting nesting(parser_);
    KeySets sets;
    if (parser_.accept({"grouping", "sets"})) {
      parse_parenthesized_list(parser_, [&] {
        for (KeySet& set : parse_element()) sets.push_back(std::move(set));
        check_count(sets.size());
      });
    } else if (parser_.is("(", 1) && parser_.accept("rollup")) {
      sets.emplace_back();
      parse_parenthesized_list(parser_, [&] {
        sets.insert(sets.begin(), joined(sets.front(), parse_keys()));
        check_count(sets.size());
      });
    } else if (parser_.is("(", 1) && parser_.accept("cube")) {
      sets.emplace_back();
      parse_parenthesized_list(parser_, [&] { sets = product(std::move(sets), {parse_keys(), {}}); });
    } else {
      sets.push_back(parse_keys());
    }
    return sets;
  }

  // A key, or any number in parentheses.
  KeySet parse_keys() {
    KeySet set;
    if (parser_.accept({"(", ")"})) return set;
    ExpressionPtr key = parse_expression(parser_);
    const auto* call = key->as<Call>();
    for (ExpressionPtr& part : call && call->name.text == "row" ? std::move(key->arguments) : list_of(std::move(key))) {
      set.push_back(keys_.size());
      keys_.push_back(std::move(part));
    }
    return set;
  }

  KeySets product(KeySets first, const KeySets& second) const {
    check_count(first.size() * second.size());
    KeySets sets;
    for (KeySet& a : first) {
      for (const KeySet& b : std::span(second).first(second.size() - 1)) sets.push_back(joined(a, b));
      sets.push_back(joined(std::move(a), second.back()));
    }
    return sets;
  }

  void check_count(std::size_t count) const {
    if (count <= kMaxGroupingSets) return;
    throw Error(ErrorCode::kLimitExceeded, "GROUP BY has more than {} grouping sets", kMaxGroupingSets)
        .at(parser_.span());
  }

  Parser& parser_;
  ExpressionList& keys_;
};

}  // namespace

void parse_group_by(Parser& parser, Select& select) {
  parser.expect("by");
  select.group_by_all = parser.accept("all") || parser.accept("*");
  if (!select.group_by_all) select.grouping_sets = GroupByParser(parser, select.group_by).parse_list();
}

}  // namespace tiercel::syntax
