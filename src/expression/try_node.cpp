// TRY. A batch is evaluated whole, and only if that fails is it halved until the failing rows are known.
#include "expression/data_error.h"
#include "expression/node.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class TryNode final : public Node {
 public:
  TryNode(Node* argument, MemoryPool& memory) : argument_(argument), scratch_(memory) {}

 private:
  Vector compute(const Frame& frame, const std::uint64_t* live) override {
    if (const std::optional<Vector> whole = attempt(frame, live)) return *whole;
    std::uint64_t* sound = frame.copy_mask(live);
    clear_failing_rows(frame, 0, frame.row_count, sound);
    Vector result = flatten(argument_->evaluate(frame, sound), frame.row_count, frame.arena);
    result.validity = intersect_validity(result.validity, sound, frame.row_count, frame.arena);
    return result;
  }

  std::optional<Vector> attempt(const Frame& frame, const std::uint64_t* live) {
    try {
      return argument_->evaluate(frame, live);
    } catch (const Error& error) {
      if (!is_data_error(error)) throw;
      return std::nullopt;
    }
  }

  void clear_failing_rows(const Frame& frame, std::size_t first, std::size_t end, std::uint64_t* rows) {
    scratch_.reset();
    const Frame trial = {frame.columns, frame.row_count, scratch_, new_frame_id(), frame.has_one_column};
    std::uint64_t* part = trial.empty_mask();
    for (std::size_t row = first; row < end; ++row) {
      if (test_bit(rows, row)) set_bit(part, row);
    }
    if (!trial.has_any(part) || attempt(trial, part)) return;
    if (end - first == 1) return clear_bit(rows, first);
    clear_failing_rows(frame, first, (first + end) / 2, rows);
    clear_failing_rows(frame, (first + end) / 2, end, rows);
  }

  Node* argument_;
  Arena scratch_;
};

}  // namespace

NodePtr make_try_node(Node* argument, MemoryPool& memory) { return std::make_unique<TryNode>(argument, memory); }

}  // namespace tiercel
