// list_transform(), list_filter() and list_reduce(). The body runs over batches of elements, as any expression does
// over rows, with the values that it captures repeated for each element.
#include <algorithm>
#include <numeric>

#include "expression/evaluator.h"
#include "expression/node.h"
#include "types/nested.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

ColumnTable columns_of(const Lambda& lambda) {
  ColumnTable columns;
  for (const Field& column : lambda.columns) columns.add(column.name, column.type);
  return columns;
}

ColumnList first_columns(std::size_t count) {
  ColumnList columns;
  for (std::size_t i = 0; i < count; ++i) columns.push_back(static_cast<ColumnId>(i));
  return columns;
}

class LambdaNode final : public Node {
 public:
  LambdaNode(const Expression& call, NodeList arguments, const EvaluationContext& context)
      : call_(call),
        lambda_(*call.lambda),
        arguments_(std::move(arguments)),
        columns_(columns_of(lambda_)),
        body_({lambda_.body}, first_columns(lambda_.columns.size()), {columns_, context.memory, context.optimizations}),
        first_capture_(arguments_.size() - (lambda_.columns.size() - lambda_.parameter_count)) {}

 private:
  Vector compute(const Frame& frame, const std::uint64_t* live) override {
    Vector input = flatten(arguments_[0]->evaluate(frame, live), frame.row_count, frame.arena);
    input.validity = intersect_validity(input.validity, live == nullptr ? nullptr : frame.copy_mask(live),
                                        frame.row_count, frame.arena);
    values_ = {input};
    for (Node* argument : std::span(arguments_).subspan(1)) values_.push_back(argument->evaluate(frame, live));
    const ListColumn lists = unpack_lists(input, call_.arguments[0]->type, frame.row_count, frame.arena);
    const std::string_view function = function_name(call_);
    if (function == "list_reduce") return reduce(lists, frame);
    const ListColumn results = {lists.offsets, apply_to_elements(lists, frame)};
    return pack_lists(function == "list_filter" ? filter(lists, results.elements, frame) : results, input.validity,
                      call_.type, frame.row_count, frame.arena);
  }

  // The body's values, flat and in their full lane. `parameters` may have a position that the lambda does not take.
  Vector apply(std::span<const Vector> parameters, const RowIndex* rows, std::size_t count, Arena& arena) {
    const ColumnLayout layout = {.lane = lambda_.body->type.full_lane()};
    std::vector<VectorPiece> pieces;
    for (std::size_t first = 0; first < count; first += kBatchRows) {
      batch_.row_count = std::min(kBatchRows, count - first);
      batch_.columns.clear();
      for (const Vector& parameter : parameters.first(lambda_.parameter_count)) {
        batch_.columns.push_back(slice(parameter, first, batch_.row_count, arena));
      }
      for (const Vector& captured : std::span(values_).subspan(first_capture_)) {
        batch_.columns.push_back(gather(captured, rows + first, batch_.row_count, arena));
      }
      body_.evaluate(batch_, result_, arena);
      // Text may belong to the evaluator, which can drop it at the next batch.
      const Vector flat = to_layout(result_.columns[0], batch_.row_count, layout, arena);
      pieces.push_back(
          {layout.lane == Lane::kString ? copy_vector(flat, batch_.row_count, arena) : flat, batch_.row_count});
    }
    Vector result = pieces.size() == 1 ? pieces[0].vector : concatenate(pieces, layout, arena);
    result.stable = false;
    return result;
  }

  Vector apply_to_elements(const ListColumn& lists, const Frame& frame) {
    const std::size_t count = lists.offsets[frame.row_count];
    auto* rows = frame.arena.allocate<RowIndex>(count);
    auto* positions = frame.arena.allocate<std::int32_t>(count);
    for (RowIndex row = 0; lambda_.columns.size() > 1 && row < frame.row_count; ++row) {
      std::fill(rows + lists.offsets[row], rows + lists.offsets[row + 1], row);
      std::iota(positions + lists.offsets[row], positions + lists.offsets[row + 1], 1);
    }
    const Vector parameters[] = {lists.elements, flat_vector(positions)};
    return apply(parameters, rows, count, frame.arena);
  }

  static ListColumn filter(const ListColumn& lists, Vector conditions, const Frame& frame) {
    const std::size_t count = lists.offsets[frame.row_count];
    auto* kept = frame.arena.allocate<std::uint64_t>(mask_words(count));
    bytes_to_mask(conditions.values<std::int8_t>(), count, kept);
    intersect_mask(kept, conditions.validity, count);
    auto* offsets = frame.arena.allocate<std::uint64_t>(frame.row_count + 1);
    std::size_t kept_count = offsets[0] = 0;
    for (std::size_t row = 0, element = 0; row < frame.row_count; offsets[++row] = kept_count) {
      for (; element < lists.offsets[row + 1]; ++element) kept_count += test_bit(kept, element) ? 1 : 0;
    }
    return {offsets, compress(lists.elements, kept, count, kept_count, frame.arena)};
  }

  // Step n folds the n-th element of every list that has one. With the longest lists first, those are a prefix.
  Vector reduce(const ListColumn& lists, const Frame& frame) {
    Arena& arena = frame.arena;
    const bool has_start = first_capture_ == 2;
    const auto length = [&](RowIndex row) { return lists.offsets[row + 1] - lists.offsets[row]; };
    const std::span rows(arena.allocate<RowIndex>(frame.row_count), frame.row_count);
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(rows, std::greater(), length);
    auto* picks = arena.allocate<RowIndex>(frame.row_count);
    const auto elements_at = [&](std::size_t step, std::size_t count, Arena& into) {
      for (std::size_t i = 0; i < count; ++i) picks[i] = static_cast<RowIndex>(lists.offsets[rows[i]] + step);
      return gather(lists.elements, picks, count, into);
    };
    const auto count_longer = [&](std::size_t step) {
      return static_cast<std::size_t>(
          std::ranges::partition_point(rows, [&](RowIndex row) { return length(row) > step; }) - rows.begin());
    };

    std::size_t count = has_start ? frame.row_count : count_longer(0);
    if (std::ranges::any_of(rows.subspan(count), [&](RowIndex row) { return values_[0].is_valid(row); })) {
      throw Error(ErrorCode::kInvalidArgument, "cannot perform list_reduce on an empty input list");
    }
    Vector so_far = has_start ? gather(values_[1], rows.data(), count, arena) : elements_at(0, count, arena);
    std::vector<VectorPiece> finished = {{null_vector(call_.type.full_lane()), frame.row_count - count}};
    Arena steps[] = {Arena(arena.pool()), Arena(arena.pool())};
    for (std::size_t step = has_start ? 0 : 1; count != 0; ++step) {
      const std::size_t going_on = count_longer(step);
      if (going_on < count)
        finished.push_back(
            {copy_vector(slice(so_far, going_on, count - going_on, arena), count - going_on, arena), count - going_on});
      count = going_on;
      if (count == 0) break;
      Arena& scratch = steps[step % 2];
      scratch.reset();
      const Vector parameters[] = {so_far, elements_at(step, count, scratch),
                                   constant_vector(Value::bigint(static_cast<std::int64_t>(step) + 1), scratch)};
      so_far = copy_vector(apply(parameters, rows.data(), count, scratch), count, scratch);
      so_far.stable = false;
    }
    std::ranges::reverse(finished);
    for (RowIndex i = 0; i < frame.row_count; ++i) picks[rows[i]] = i;
    Vector result =
        gather(concatenate(finished, {.lane = call_.type.full_lane()}, arena), picks, frame.row_count, arena);
    result.validity = intersect_validity(result.validity, values_[0].validity, frame.row_count, arena);
    result.stable = false;
    return result;
  }

  const Expression& call_;
  const Lambda& lambda_;
  NodeList arguments_;
  ColumnTable columns_;
  Evaluator body_;
  std::size_t first_capture_;
  std::vector<Vector> values_;  // Of the arguments.
  Batch batch_;
  Batch result_;
};

}  // namespace

NodePtr make_lambda_node(const Expression& call, NodeList arguments, const EvaluationContext& context) {
  return std::make_unique<LambdaNode>(call, std::move(arguments), context);
}

}  // namespace tiercel
