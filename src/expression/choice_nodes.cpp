// CASE and COALESCE. Each choice is evaluated with only its own rows live, and the results are blended by their masks.
#include <algorithm>

#include "expression/node.h"
#include "expression/row_kernels.h"
#include "functions/row_adapter.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class ChoiceNode final : public Node {
 public:
  ChoiceNode(bool is_case, const CallSite& site, NodeList arguments)
      : is_case_(is_case),
        is_nullable_(site.facts.nullable),
        null_lane_(layout_of(site.type, site.facts).lane),
        arguments_(std::move(arguments)) {}

 private:
  struct Piece {
    Vector values;
    const std::uint64_t* rows;  // Where it is chosen, and not NULL.
  };

  Vector compute(const Frame& frame, const std::uint64_t* live) override {
    pieces_.clear();
    std::uint64_t* open = frame.copy_mask(live);
    bool any_open = frame.has_any(open);
    for (std::size_t i = 0; any_open && i < arguments_.size(); ++i) {
      std::uint64_t* rows = frame.copy_mask(open);
      if (is_case_ && i + 1 < arguments_.size()) {
        const Truth when = arguments_[i++]->test(frame, open);
        intersect_mask(rows, when.values, frame.row_count);
        intersect_mask(rows, when.validity, frame.row_count);
        if (!frame.has_any(rows)) continue;
      }
      const Vector values = arguments_[i]->evaluate_plain(frame, rows);
      const std::uint64_t* validity = frame.validity_of(values);
      any_open = remove_rows(open, rows, true, is_case_ ? nullptr : validity, frame.row_count);
      intersect_mask(rows, validity, frame.row_count);
      if (frame.has_any(rows)) pieces_.push_back({values, rows});
    }
    return pieces_.empty() ? null_vector(null_lane_) : blend(frame, is_nullable_ || live != nullptr);
  }

  Vector blend(const Frame& frame, bool needs_validity) const {
    Lane lane = Lane::kInt8;
    for (const Piece& piece : pieces_) lane = std::max(lane, piece.values.lane);
    const std::size_t bytes = frame.row_count * lane_bytes(lane);
    void* out = needs_validity ? frame.arena.allocate_zeroed<char>(bytes) : frame.arena.allocate<char>(bytes);
    std::uint64_t* validity = needs_validity ? frame.empty_mask() : nullptr;
    for (const Piece& piece : pieces_) {
      blend_rows(change_lane(piece.values, frame.row_count, lane, frame.arena), piece.rows, frame.row_count, out);
      for (std::size_t word = 0; needs_validity && word < frame.word_count(); ++word)
        validity[word] |= piece.rows[word];
    }
    return {.data = out, .validity = validity, .lane = lane};
  }

  bool is_case_;
  bool is_nullable_;
  Lane null_lane_;
  NodeList arguments_;
  std::vector<Piece> pieces_;
};

}  // namespace

NodePtr make_choice_node(ExpressionKind case_or_coalesce, const CallSite& site, NodeList arguments) {
  return std::make_unique<ChoiceNode>(case_or_coalesce == ExpressionKind::kCase, site, std::move(arguments));
}

}  // namespace tiercel
