// The UNNESTs of one SELECT. Those at one depth run side by side, and a shorter list is padded with NULLs.
#pragma once

#include <map>

#include "binder/grouping.h"
#include "binder/plan_builders.h"

namespace tiercel::binding {

class Unnesting {
 public:
  explicit Unnesting(const Environment& environment) : environment_(environment) {}

  // Returns a reference to the element. `item` is the position of the SELECT's item, if the call is the whole of one.
  ExprPtr add(const syntax::Call& call, ExprList arguments, std::optional<std::size_t> item);
  void add_input_subqueries(std::vector<SubqueryJoin> subqueries);
  void lift(const Grouping& grouping);
  PlanPtr compute(PlanPtr input);
  // Replaces each item that unnests a struct with its fields.
  void spread_structs(Relation& relation) const;

 private:
  struct Options {
    std::size_t depth = 1;
    bool keeps_parent_names = false;
  };

  Options take_options(const syntax::Call& call, ExprList& arguments) const;
  ExprPtr add_list(const ExprPtr& list);
  void spread(const ExprPtr& value, const std::string& name, Options options, AssignmentSet& fields,
              Relation& into) const;

  Environment environment_;
  ExprList lists_;
  ColumnList elements_;  // One for each list.
  std::map<std::size_t, Options> spread_items_;
  std::vector<SubqueryJoin> input_subqueries_;
};

// Throws unless it is a list, an array or NULL.
ExprPtr as_list(const ExprPtr& argument, std::string_view function);
// The list 1, 2, ... of the same length.
ExprPtr positions_in(const ExprPtr& list);
// Repeats each row for the elements of its lists.
PlanPtr unnest_together(PlanPtr input, const ExprList& lists, const ColumnList& elements, ColumnTable& columns);
// Turns the rows of one column into one row with a list, in their order.
void collect_into_list(Relation& relation, const Environment& environment);

}  // namespace tiercel::binding
