// The window calls of one SELECT.
//
// Like the clauses that hold them, their expressions are first bound over the columns of FROM, and each call is
// replaced by its output. Calls with one partitioning and order then become one Window node.
#pragma once

#include "binder/grouping.h"

namespace tiercel::binding {

struct WindowKeys {
  ExprList partition;
  std::vector<OrderExpression> order;
};

class Windowing {
 public:
  explicit Windowing(const Environment& environment) : environment_(environment) {}

  // Returns a reference to the output.
  ExprPtr add(WindowKeys keys, WindowCall call, std::string name);
  // For subqueries in keys, arguments and offsets.
  void add_input_subqueries(std::vector<SubqueryJoin> subqueries);
  bool empty() const { return windows_.empty(); }

  void lift(const Grouping& grouping);
  // `own_column` is ExpressionBinder's.
  using OwnColumn = FunctionRef<std::optional<ColumnId>(const Expression&)>;
  PlanPtr compute(PlanPtr input, OwnColumn own_column);

 private:
  struct PendingWindow {
    WindowKeys keys;
    std::vector<WindowOutput> outputs;
    std::unordered_multimap<std::uint64_t, std::size_t> outputs_by_hash;  // Of their arguments, while calls are added.
  };

  void share_sorts();

  Environment environment_;
  std::vector<PendingWindow> windows_;
  std::vector<SubqueryJoin> input_subqueries_;
};

}  // namespace tiercel::binding
