#include "execution/write/key_survey.h"

#include <algorithm>
#include <numeric>

#include "plan/sorted_plan.h"
#include "storage/key_bytes.h"
#include "types/order_key.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using namespace key_bytes;

ExprList values_of(std::span<const SortRule> keys) {
  ExprList values;
  for (const SortRule& key : keys) values.push_back(key.values.front());
  return values;
}

// Calls visit(compare), where compare(a, b) is negative, zero or positive as row a comes before, with or after row b.
template <typename Visit>
void with_comparison(const Vector& column, const SortRule& key, const Visit& visit) {
  dispatch_lane(column.lane, [&]<typename T>(T) {
    visit([&, values = column.values<T>()](RowIndex a, RowIndex b) {
      const int null_order = int{column.is_valid(b)} - int{column.is_valid(a)};
      if (null_order != 0 || !column.is_valid(a)) return key.nulls_first ? -null_order : null_order;
      const int order =
          int{order_key(values[b]) < order_key(values[a])} - int{order_key(values[a]) < order_key(values[b])};
      return key.descending ? -order : order;
    });
  });
}

// A zero is escaped, so that the end of a text sorts before any byte.
void append_text(std::string_view text, std::string& bytes) {
  for (const char byte : text.substr(0, kMaxSpanKeyBytes)) {
    bytes += byte;
    if (byte == 0) bytes += '\1';
  }
  bytes.append(2, '\0');
}

void append_number(Int128 number, std::string& bytes) {
  const UInt128 bits = static_cast<UInt128>(number) ^ UInt128 { 1 } << 127;
  for (int shift = 120; shift >= 0; shift -= 8) bytes += static_cast<char>(bits >> shift);
}

}  // namespace

KeySurvey::KeySurvey(const RowRules& rules, MemoryPool& memory, const Optimizations& optimizations)
    : rules_(rules),
      keys_(rules.order.begin(), std::ranges::find_if(rules.order, &SortRule::is_curve)),
      columns_(sort_columns_of(rules)),
      evaluator_(values_of(keys_), columns_, {rules.columns, memory, optimizations}),
      arena_(memory) {}

void KeySurvey::add(std::size_t row_count, FunctionRef<Vector(std::size_t, Arena&)> read) {
  arena_.reset();
  if (!keys_.empty()) {
    Batch rows{.row_count = row_count};
    for (const ColumnId column : columns_) rows.columns.push_back(read(static_cast<std::size_t>(column), arena_));
    evaluator_.evaluate(rows, values_, arena_);
    for (Vector& column : values_.columns) column = flatten(column, row_count, arena_);
  }
  values_.row_count = row_count;
  const bool is_sorted = is_in_order();
  KeySpan added{.order_id = rules_.table->table.order.id,
                .low = encode(is_sorted ? 0 : find_extreme(-1)),
                .high = encode(is_sorted ? static_cast<RowIndex>(row_count - 1) : find_extreme(1)),
                .is_sorted = is_sorted};
  if (span_) {
    added.is_sorted &= span_->is_sorted && proves_order(span_->high, added.low);
    added.low = std::min(added.low, span_->low);
    added.high = std::max(added.high, span_->high);
  }
  span_ = std::move(added);
}

KeySpan KeySurvey::finish() {
  if (has_curve(rules_)) {
    span_->high += kAfterAnyKey;
    span_->is_sorted = false;
  }
  return std::move(*span_);
}

std::string KeySurvey::encode(RowIndex row) const {
  std::string bytes;
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    const Vector& column = values_.columns[i];
    bytes += column.is_valid(row) ? kValue : keys_[i].nulls_first ? kNullFirst : kNullLast;
    if (!column.is_valid(row)) continue;
    const std::size_t first = bytes.size();
    dispatch_lane(column.lane, [&]<typename T>(T) {
      if constexpr (std::is_same_v<T, StringRef>) {
        append_text(column.values<T>()[row].view(), bytes);
      } else {
        append_number(order_key(column.values<T>()[row]), bytes);
      }
    });
    if (!keys_[i].descending) continue;
    for (char& byte : std::span(bytes).subspan(first)) byte = static_cast<char>(~byte);
  }
  return bytes.substr(0, kCutBytes);
}

// The first row of the order for -1, and the last for 1. Each key decides among the rows that tie on those before it.
RowIndex KeySurvey::find_extreme(int sign) {
  auto* best = arena_.allocate<RowIndex>(values_.row_count);
  std::size_t count = values_.row_count;
  std::iota(best, best + count, 0);
  for (std::size_t i = 0; i < keys_.size() && count > 1; ++i) {
    with_comparison(values_.columns[i], keys_[i], [&](const auto& compare) {
      for (const RowIndex row : std::span(best + 1, std::exchange(count, 1) - 1)) {
        const int lead = sign * compare(row, best[0]);
        if (lead > 0) count = 0;
        if (lead >= 0) best[count++] = row;
      }
    });
  }
  return best[0];
}

bool KeySurvey::is_in_order() {
  auto* tied = arena_.allocate<RowIndex>(values_.row_count);  // With the row after them, so far.
  std::size_t count = values_.row_count - 1;
  std::iota(tied, tied + count, 0);
  bool holds = true;
  for (std::size_t i = 0; i < keys_.size() && holds; ++i) {
    with_comparison(values_.columns[i], keys_[i], [&](const auto& compare) {
      for (const RowIndex row : std::span(tied, std::exchange(count, 0))) {
        const int order = compare(row, row + 1);
        holds &= order <= 0;
        if (order == 0) tied[count++] = row;
      }
    });
  }
  return holds;
}

}  // namespace tiercel
