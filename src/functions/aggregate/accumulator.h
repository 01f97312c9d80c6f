// The running states of one aggregate, for groups numbered from 0. One thread uses an accumulator at a time.
//
// States leave and enter as ordinary vectors with no NULLs. Whoever holds such partial states may reorder them and put
// integers in any lane that fits, and needs to know nothing else about them.
#pragma once

#include <memory>
#include <span>

#include "functions/aggregate/grouped_rows.h"
#include "types/facts.h"

namespace tiercel {

struct SortDirection {
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const SortDirection&) const = default;
};

// The keys of a call's ORDER BY follow the function's own arguments.
struct AggregateArgument {
  Type type;
  ValueFacts facts;
  SortDirection direction;  // Of such a key.

  ColumnLayout layout() const { return layout_of(type, facts); }
};

struct AccumulatorKind;

struct AccumulatorContext {
  std::span<const AggregateArgument> arguments;
  Arena& strings;                         // Holds the text that states keep, for as long as anything reads them.
  double expected_rows = 0;               // A hint, or 0.
  const AccumulatorKind* kind = nullptr;  // For one that a host's function has derived.
};

class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // Groups that this adds have seen no row. Resizing to 0 starts afresh.
  virtual void resize(std::size_t group_count) = 0;
  // Takes a vector for each argument, in any form. They have no NULLs, unless the kind takes them.
  virtual void update(const GroupedRows& rows, const Vector* arguments, Arena& scratch) = 0;
  // Takes partial states, one a row, as if their rows came after all so far.
  virtual void merge(const GroupedRows& rows, const Vector* states, Arena& scratch) = 0;
  // Sets the kind's column_count vectors. They may be views, which last until the next change.
  virtual void read(std::size_t first_group, std::size_t group_count, Vector* states, Arena& scratch) const = 0;
};

// Aggregates that need the same kind over the same rows share one accumulator, so a kind is compared by its address.
struct AccumulatorKind {
  std::unique_ptr<Accumulator> (*make)(const AccumulatorContext& context);
  std::size_t column_count = 1;
  bool takes_nulls = false;
  bool ignores_order = false;  // Of its rows, apart from rounding.
  bool holds_rows = false;     // Its states grow with their rows, and each may be merged only once.
};

template <typename Concrete>
std::unique_ptr<Accumulator> make_accumulator(const AccumulatorContext& context) {
  return std::make_unique<Concrete>(context);
}

// One integer: the number of rows.
extern const AccumulatorKind kRowCount;
// One exact integer. It throws once a sum leaves 128 bits.
extern const AccumulatorKind kIntegerSum;
[[noreturn]] void throw_sum_overflow();
// One double.
extern const AccumulatorKind kDoubleSum;
// One integer, for an argument whose layout is an integer or a code. An empty group has a value within the facts.
extern const AccumulatorKind kIntegerMinimum;
extern const AccumulatorKind kIntegerMaximum;

// These keep the value of one row, of any type. chosen_values() gives the result from their two columns.
extern const AccumulatorKind kLeastValue;
extern const AccumulatorKind kGreatestValue;
extern const AccumulatorKind kFirstValue;
extern const AccumulatorKind kFirstValueOrNull;
extern const AccumulatorKind kLastValueOrNull;
Vector chosen_values(const ColumnLayout& layout, const Vector* states, std::size_t group_count, Arena& arena);

}  // namespace tiercel
