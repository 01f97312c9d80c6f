// Comparisons, and tests that a ColumnFilter can do.
#include "expression/node.h"
#include "expression/row_kernels.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using enum Comparison;

// Every comparison is = or <, with its sides swapped, its result inverted, or both.
class CompareNode final : public Node {
 public:
  CompareNode(Comparison comparison, Node* left, Node* right)
      : left_(left),
        right_(right),
        relation_(comparison >= kLess && comparison <= kGreaterEqual ? Relation::kLess : Relation::kEqual),
        swaps_(comparison == kGreater || comparison == kLessEqual),
        inverts_(comparison == kNotEqual || comparison == kLessEqual || comparison == kGreaterEqual ||
                 comparison == kDistinct),
        matches_nulls_(comparison >= kNotDistinct) {}

 private:
  Truth compute_truth(const Frame& frame, const std::uint64_t* live) override {
    Vector a = left_->evaluate(frame, live);
    Vector b = right_->evaluate(frame, live);
    if (swaps_) std::swap(a, b);
    const bool codes_suffice =
        a.is_dictionary() && b.is_dictionary() && a.dictionary->id == b.dictionary->id && a.dictionary->sorted;
    for (Vector* side : {&a, &b}) {
      if (side->is_dictionary()) *side = codes_suffice ? side->codes() : flatten(*side, frame.row_count, frame.arena);
    }
    const std::uint64_t* a_validity = frame.validity_of(a);
    const std::uint64_t* b_validity = frame.validity_of(b);
    const std::uint64_t* validity = intersect_validity(a_validity, b_validity, frame.row_count, frame.arena);
    std::uint64_t* values = compare_rows(relation_, a, b, live, frame.row_count, frame.arena);
    if (matches_nulls_ && validity != nullptr) {
      intersect_mask(values, validity, frame.row_count);
      if (a_validity != nullptr && b_validity != nullptr) {
        for (std::size_t word = 0; word < frame.word_count(); ++word)
          values[word] |= ~(a_validity[word] | b_validity[word]);
      }
      validity = nullptr;
    }
    return {inverts_ ? invert_bits(values, frame.row_count, frame.arena) : values, validity};
  }

  Node* left_;
  Node* right_;
  Relation relation_;
  bool swaps_;
  bool inverts_;
  bool matches_nulls_;
};

class FilterNode final : public Node {
 public:
  FilterNode(ColumnFilter filter, Node* argument) : filter_(std::move(filter)), argument_(argument) {}

 private:
  Truth compute_truth(const Frame& frame, const std::uint64_t* live) override {
    const Vector argument = argument_->evaluate_plain(frame, live);
    std::uint64_t* values = frame.copy_mask(live);
    apply_filter(filter_, argument, frame.row_count, values, frame.arena);
    return {values, frame.validity_of(argument)};
  }

  ColumnFilter filter_;
  Node* argument_;
};

}  // namespace

NodePtr make_compare_node(Comparison comparison, Node* left, Node* right) {
  return std::make_unique<CompareNode>(comparison, left, right);
}

NodePtr make_filter_node(ColumnFilter filter, Node* argument) {
  return std::make_unique<FilterNode>(std::move(filter), argument);
}

}  // namespace tiercel
