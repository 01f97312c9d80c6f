// A step of a compiled expression. Nodes pull from their arguments, and belong to one worker.
//
// Each evaluation names its live rows in a mask, or null for all. No other row can fail. The others come out as NULL or
// with their true values, so every value that is not NULL agrees with the facts.
#pragma once

#include <memory>

#include "expression/expression.h"
#include "functions/scalar_function.h"

namespace tiercel {

// The rows that an evaluation runs over: a batch, or the entries of a dictionary. There is at least one.
struct Frame {
  const Vector* columns;
  std::size_t row_count;
  Arena& arena;
  std::uint64_t id;             // Differs from that of every earlier frame of the same nodes.
  bool has_one_column = false;  // columns[0] stands for whichever is asked for.

  std::size_t word_count() const { return mask_words(row_count); }
  std::uint64_t* new_mask() const { return arena.allocate<std::uint64_t>(word_count()); }
  std::uint64_t* empty_mask() const { return arena.allocate_zeroed<std::uint64_t>(word_count()); }
  // A mask that the caller may change. Null gives all rows.
  std::uint64_t* copy_mask(const std::uint64_t* rows) const;
  bool has_any(const std::uint64_t* mask) const;
  // One bit a row even for a constant, or null if no row is NULL.
  const std::uint64_t* validity_of(const Vector& vector) const;
};

// For a frame that is no batch. Batches count up from 1, so the top bit keeps these apart from them.
inline std::uint64_t new_frame_id() { return new_dictionary_id() | std::uint64_t{1} << 63; }

// A boolean column as bitmaps. The bits of `values` are unspecified under a NULL and past the last row.
struct Truth {
  const std::uint64_t* values;
  const std::uint64_t* validity = nullptr;
};

class Node {
 public:
  virtual ~Node() = default;

  Vector evaluate(const Frame& frame, const std::uint64_t* live);
  // The same, but flat or constant.
  Vector evaluate_plain(const Frame& frame, const std::uint64_t* live);
  // For a boolean.
  Truth test(const Frame& frame, const std::uint64_t* live);

  // A node with a second user keeps its result for the frame.
  void add_user() { ++user_count_; }
  // For a subtree that cannot fail and is cheap throughout: it computes all rows, and so serves every user.
  void ignore_live_rows() { ignores_live_rows_ = true; }

 protected:
  // Each is written in terms of the other, so a node overrides at least one.
  virtual Vector compute(const Frame& frame, const std::uint64_t* live);
  virtual Truth compute_truth(const Frame& frame, const std::uint64_t* live);

 private:
  bool has_result_for(const Frame& frame, const std::uint64_t* live) const;

  std::size_t user_count_ = 0;
  bool ignores_live_rows_ = false;
  std::uint64_t result_frame_ = 0;
  const std::uint64_t* result_rows_ = nullptr;
  Vector result_;
};

using NodePtr = std::unique_ptr<Node>;
using NodeList = std::vector<Node*>;

// value_nodes.cpp
NodePtr make_column_node(std::size_t position);
NodePtr make_constant_node(const Value& value, Arena& arena);
NodePtr make_call_node(CallSite site, NodeList arguments);

// logic_nodes.cpp
NodePtr make_is_null_node(Node* argument);
NodePtr make_not_node(Node* argument);
NodePtr make_connective_node(ExpressionKind and_or_or, NodeList operands);

// comparison_nodes.cpp
NodePtr make_compare_node(Comparison comparison, Node* left, Node* right);
NodePtr make_filter_node(ColumnFilter filter, Node* argument);

// list_nodes.cpp. The items are constants and not NULL. Gives null where comparing with each in turn is the better way.
NodePtr make_list_node(Node* needle, std::span<const Analysis> items, Arena& arena);

// choice_nodes.cpp
NodePtr make_choice_node(ExpressionKind case_or_coalesce, const CallSite& site, NodeList arguments);

// lambda_nodes.cpp
struct EvaluationContext;
NodePtr make_lambda_node(const Expression& call, NodeList arguments, const EvaluationContext& context);

// try_node.cpp
NodePtr make_try_node(Node* argument, MemoryPool& memory);

// dictionary_node.cpp. `subtree` reads no column but the one at `position`, and is not volatile.
NodePtr make_dictionary_node(Node* subtree, std::size_t position, bool column_is_nullable, MemoryPool& memory);

}  // namespace tiercel
