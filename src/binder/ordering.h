// ORDER BY, and the column numbers that it shares with GROUP BY.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "binder/environment.h"

namespace tiercel::binding {

// The position that a whole number stands for, or none for any other expression. Throws if it is out of range.
std::optional<std::size_t> ordinal_position(const syntax::Expression& key, std::size_t column_count,
                                            std::string_view clause);

// A sort key whose column is a position in a relation.
struct SortPosition {
  std::size_t position;
  bool descending;
  bool nulls_first;
};

// Resolves ALL and numbers among the first `column_count` positions, and leaves other keys to `position_of`.
std::vector<SortPosition> bind_order_by(std::span<const syntax::OrderKey> keys, std::size_t column_count,
                                        NullOrder null_order,
                                        FunctionRef<std::size_t(const syntax::Expression&)> position_of);

// Then drops the columns past the last name, which were there only for sorting.
void sort_relation(Relation& relation, const std::vector<SortPosition>& keys);

// DISTINCT ON: keeps the first row, in the order of `keys`, for each value of the columns at `positions`.
void keep_first_rows(Relation& relation, const std::vector<std::size_t>& positions,
                     const std::vector<SortPosition>& keys, const Environment& environment);

}  // namespace tiercel::binding
