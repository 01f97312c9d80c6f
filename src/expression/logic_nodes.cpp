// IS NULL, and three-valued NOT, AND and OR.
#include "expression/node.h"
#include "expression/row_kernels.h"

namespace tiercel {
namespace {

class IsNullNode final : public Node {
 public:
  explicit IsNullNode(Node* argument) : argument_(argument) {}

 private:
  Truth compute_truth(const Frame& frame, const std::uint64_t* live) override {
    const std::uint64_t* validity = frame.validity_of(argument_->evaluate(frame, live));
    return {validity != nullptr ? invert_bits(validity, frame.row_count, frame.arena) : frame.empty_mask()};
  }

  Node* argument_;
};

class NotNode final : public Node {
 public:
  explicit NotNode(Node* argument) : argument_(argument) {}

 private:
  Truth compute_truth(const Frame& frame, const std::uint64_t* live) override {
    const Truth truth = argument_->test(frame, live);
    return {invert_bits(truth.values, frame.row_count, frame.arena), truth.validity};
  }

  Node* argument_;
};

// FALSE decides an AND, and TRUE an OR. Each operand sees only the rows that are still undecided.
class ConnectiveNode final : public Node {
 public:
  ConnectiveNode(bool is_or, NodeList operands) : is_or_(is_or), operands_(std::move(operands)) {}

 private:
  Truth compute_truth(const Frame& frame, const std::uint64_t* live) override {
    std::uint64_t* undecided = frame.copy_mask(live);
    std::uint64_t* known = nullptr;  // The rows on which no operand has been NULL.
    for (Node* operand : operands_) {
      const Truth truth = operand->test(frame, undecided);
      if (truth.validity != nullptr) {
        if (known == nullptr) known = frame.copy_mask(nullptr);
        intersect_mask(known, truth.validity, frame.row_count);
      }
      if (!remove_rows(undecided, truth.values, is_or_, truth.validity, frame.row_count)) break;
    }
    if (known != nullptr) {
      for (std::size_t word = 0; word < frame.word_count(); ++word) known[word] |= ~undecided[word];
    }
    return {is_or_ ? invert_bits(undecided, frame.row_count, frame.arena) : undecided, known};
  }

  bool is_or_;
  NodeList operands_;
};

}  // namespace

NodePtr make_is_null_node(Node* argument) { return std::make_unique<IsNullNode>(argument); }

NodePtr make_not_node(Node* argument) { return std::make_unique<NotNode>(argument); }

NodePtr make_connective_node(ExpressionKind and_or_or, NodeList operands) {
  return std::make_unique<ConnectiveNode>(and_or_or == ExpressionKind::kOr, std::move(operands));
}

}  // namespace tiercel
