// A run of joins that can be reordered, taken apart into the inputs that it joins and the conditions between them.
//
// Inner joins commute freely. The right input of a semi, anti, mark or left join is "attached": it is joined, as a
// whole and with that join's own conditions, to any set of leaves that has the columns which those conditions use.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "optimizer/analysis/estimator.h"
#include "optimizer/support/column_set.h"

namespace tiercel {

// Bit i stands for leaf i.
using LeafSet = std::uint64_t;
inline constexpr std::size_t kMaxLeaves = 64;

inline LeafSet leaf_bit(std::size_t leaf) { return LeafSet{1} << leaf; }
inline std::size_t first_leaf(LeafSet set) { return static_cast<std::size_t>(std::countr_zero(set)); }
inline bool includes(LeafSet set, LeafSet part) { return (set & part) == part; }

struct Leaf {
  PlanPtr plan;
  std::optional<Join> attachment;
  LeafSet required = 0;  // What an attached leaf must be joined to.
  LeafSet neighbours = 0;
  double row_factor = 1;  // What joining it multiplies the rows by, before any key or condition of the graph.
  double width = 0;       // The weight of the columns that it carries to the top of the graph.
};

struct KeyMember {
  std::size_t leaf;
  ColumnId column;
  ColumnEstimate estimate;
};

// Columns that are all equal, of different leaves. Any two of them can be joined on.
struct KeyClass {
  std::vector<KeyMember> members;
  LeafSet leaves = 0;
  LeafSet filterable = 0;  // The leaves in which a join filter on this key would reach a scan.
};

// Applies once its leaves are all joined.
struct GraphCondition {
  ExprPtr expression;
  LeafSet leaves;
  double selectivity;
};

class JoinGraph {
 public:
  // Whether a graph can start at this node.
  static bool can_reorder(PlanNode& node, const ColumnTable& columns);

  // Takes the tree apart. `prepare` gets each leaf, and leaves it estimated.
  JoinGraph(PlanPtr root, const ColumnTable& columns, Estimator& estimator, FunctionRef<void(PlanPtr&)> prepare);

  // The rows that result from joining these leaves, in whatever order.
  double rows(LeafSet set) const;
  bool is_attached(LeafSet set) const { return std::has_single_bit(set) && leaves[first_leaf(set)].attachment; }
  // The leaf that defines the column, as a set, which is empty for a column from elsewhere.
  LeafSet leaf_of(ColumnId column) const;

  std::vector<Leaf> leaves;
  std::vector<KeyClass> classes;
  std::vector<GraphCondition> conditions;
  // What lay between the joins and now goes on top of them: conditions on no leaf, and projections, lowest first.
  ExprList top_conditions;
  std::vector<std::vector<Assignment>> projections;

 private:
  struct Correction {
    LeafSet partners;
    double factor;
  };

  LeafSet take_apart(PlanPtr node, std::size_t reserved_leaves, ColumnSet used_above);
  LeafSet add_leaf(PlanPtr node);
  LeafSet leaves_of(const ExprPtr& expression) const;
  void describe_leaf(std::size_t index, const ColumnSet& outputs);
  void add_condition(const ExprPtr& condition);
  bool add_to_class(ColumnId one, ColumnId other);
  void connect(LeafSet set);
  void correct_composite_keys();

  const ColumnTable& columns_;
  Estimator& estimator_;
  ExprList pending_conditions_;
  std::unordered_map<ColumnId, std::size_t> leaf_by_column_;
  // For each leaf: what undoes the independence of the columns of a composite key that it shares with earlier leaves.
  std::vector<std::vector<Correction>> corrections_;
};

}  // namespace tiercel
