#include "execution/window/frames.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "execution/sort/order_key.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

[[noreturn]] void throw_bad_offset(FrameUnit unit, std::string_view value) {
  throw Error(ErrorCode::kInvalidArgument, "a {} offset cannot be {}", to_sql(unit), value);
}

const RowIndex* sequence(RowIndex first, std::size_t count, Arena& arena) {
  auto* rows = arena.allocate<RowIndex>(count);
  std::iota(rows, rows + count, first);
  return rows;
}

// The first row of [begin, end) that is not `before`, at a cost that is logarithmic in its distance from `hint`.
template <typename Before>
std::size_t gallop(std::size_t begin, std::size_t end, std::size_t hint, const Before& before) {
  hint = std::clamp(hint, begin, end);
  if (hint < end && before(hint)) {
    begin = hint + 1;
    std::size_t step = 1;
    for (; begin + step <= end && before(begin + step - 1); step *= 2) begin += step;
    end = std::min(end, begin + step - 1);
  } else {
    end = hint;
    std::size_t step = 1;
    for (; begin + step <= end && !before(end - step); step *= 2) end -= step;
    if (begin + step <= end) begin = end - step + 1;
  }
  while (begin < end) {
    const std::size_t middle = begin + (end - begin) / 2;
    if (before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

}  // namespace

FrameFinder::FrameFinder(const WindowCall& call, WindowRows& rows)
    : shape_(call.frame), rows_(rows), start_{shape_.start, call.start, false}, end_{shape_.end, call.end, true} {
  for (Edge* edge : {&start_, &end_}) {
    if (edge->offset.key) edge->keys = rows.whole(*edge->offset.key);
  }
  if (shape_.unit != FrameUnit::kRows || shape_.exclusion > FrameExclusion::kCurrentRow) peers_ = &rows.peers();
}

Frames FrameFinder::find(const WindowBatch& batch) const {
  const Ranges peers = peers_ ? peers_->runs(batch.first, batch.count, batch.arena) : Ranges{};
  Ranges frames{find_edge(start_, batch, peers), find_edge(end_, batch, peers)};
  if (shape_.start == shape_.end && has_offset(shape_.start)) {
    auto* end = batch.arena.allocate<RowIndex>(batch.count);
    for (std::size_t i = 0; i < batch.count; ++i) end[i] = std::max(frames.begin[i], frames.end[i]);
    frames.end = end;
  }
  if (shape_.exclusion != FrameExclusion::kNoOthers) return exclude(frames, batch, peers);
  return {.count = batch.count, .all_pieces = {frames}};
}

const RowIndex* FrameFinder::find_edge(const Edge& edge, const WindowBatch& batch, const Ranges& peers) const {
  if (edge.bound == FrameBound::kUnboundedPreceding) return batch.partition.begin;
  if (edge.bound == FrameBound::kUnboundedFollowing) return batch.partition.end;
  if (edge.bound == FrameBound::kCurrentRow) {
    if (shape_.unit != FrameUnit::kRows) return edge.is_end ? peers.end : peers.begin;
    return sequence(batch.first + (edge.is_end ? 1 : 0), batch.count, batch.arena);
  }
  auto* places = batch.arena.allocate<RowIndex>(batch.count);
  switch (shape_.unit) {
    case FrameUnit::kRows:
      step_by_rows(edge, batch, places);
      break;
    case FrameUnit::kGroups:
      step_by_groups(edge, batch, places);
      break;
    case FrameUnit::kRange:
      search_by_key(edge, batch, peers, places);
      break;
  }
  return places;
}

// How many rows or groups lie between the start of the current one and the edge, negative if that is earlier.
const std::int64_t* FrameFinder::read_steps(const Edge& edge, const WindowBatch& batch) const {
  const Vector given = rows_.read(*edge.offset.value, batch);
  const std::size_t count = given.is_constant() ? 1 : batch.count;
  const Vector offsets = to_lane(given, count, Lane::kInt64, batch.arena);
  if (offsets.validity != nullptr && count_set_bits(offsets.validity, count) != count)
    throw_bad_offset(shape_.unit, "NULL");
  if (measure_range(offsets, count).min < 0) throw_bad_offset(shape_.unit, "negative");
  const auto farthest = static_cast<std::int64_t>(rows_.count());
  const std::int64_t sign = edge.bound == FrameBound::kPreceding ? -1 : 1;
  auto* steps = batch.arena.allocate<std::int64_t>(batch.count);
  for (std::size_t i = 0; i < count; ++i) {
    steps[i] = sign * std::min(offsets.values<std::int64_t>()[i], farthest) + (edge.is_end ? 1 : 0);
  }
  std::fill(steps + count, steps + batch.count, std::int64_t{steps[0]});
  return steps;
}

void FrameFinder::step_by_rows(const Edge& edge, const WindowBatch& batch, RowIndex* places) const {
  const std::int64_t* steps = read_steps(edge, batch);
  const auto [begin, end] = batch.partition;
  const std::size_t count = batch.count;
  std::int64_t row = batch.first;
  for (std::size_t i = 0; i < count; ++i, ++row) {
    places[i] = static_cast<RowIndex>(std::clamp<std::int64_t>(row + steps[i], begin[i], end[i]));
  }
}

void FrameFinder::step_by_groups(const Edge& edge, const WindowBatch& batch, RowIndex* places) const {
  const std::int64_t* steps = read_steps(edge, batch);
  const RowIndex* groups = peers_->run_numbers(batch.first, batch.count, batch.arena);
  for (std::size_t i = 0; i < batch.count; ++i) {
    const auto group = static_cast<RowIndex>(std::clamp<std::int64_t>(groups[i] + steps[i], 0, peers_->count()));
    places[i] = std::clamp(peers_->row(group), batch.partition.begin[i], batch.partition.end[i]);
  }
}

// Where the key or the offset is NULL, the edge is that of the row's peers.
void FrameFinder::search_by_key(const Edge& edge, const WindowBatch& batch, const Ranges& peers,
                                RowIndex* places) const {
  const SortKey& order = rows_.window().order[0];
  const RowIndex* fallback = edge.is_end ? peers.end : peers.begin;
  dispatch_lane(edge.keys.lane, [&]<typename T>(T) {
    // A bound may lie outside of an integer key's lane.
    using Bound = std::conditional_t<lane_of<T>() <= Lane::kInt128, Int128, T>;
    const Vector bounds = to_lane(rows_.read(*edge.offset.value, batch), batch.count, lane_of<Bound>(), batch.arena);
    const T* keys = edge.keys.values<T>();
    const auto precedes = [&](const auto& a, const auto& b) { return order.descending ? b < a : a < b; };
    std::size_t place = batch.first;
    for (std::size_t i = 0; i < batch.count; ++i) {
      if (!bounds.is_valid(i)) {
        places[i] = fallback[i];
        continue;
      }
      const auto bound = order_key(bounds.values<Bound>()[i]);
      const auto own = order_key(keys[batch.first + i]);
      if (edge.bound == FrameBound::kPreceding ? precedes(own, bound) : precedes(bound, own))
        throw_bad_offset(FrameUnit::kRange, "negative");
      place = gallop(batch.partition.begin[i], batch.partition.end[i], place, [&](std::size_t row) {
        if (!edge.keys.is_valid(row)) return order.nulls_first;
        return edge.is_end ? !precedes(bound, order_key(keys[row])) : precedes(order_key(keys[row]), bound);
      });
      places[i] = static_cast<RowIndex>(place);
    }
  });
}

Frames FrameFinder::exclude(const Ranges& frames, const WindowBatch& batch, const Ranges& peers) const {
  const auto within_frames = [&](const RowIndex* places) {
    auto* clamped = batch.arena.allocate<RowIndex>(batch.count);
    for (std::size_t i = 0; i < batch.count; ++i) clamped[i] = std::clamp(places[i], frames.begin[i], frames.end[i]);
    return clamped;
  };
  const RowIndex* rows = sequence(batch.first, batch.count + 1, batch.arena);
  const Ranges current{rows, rows + 1};
  const Ranges& gap = shape_.exclusion == FrameExclusion::kCurrentRow ? current : peers;
  const Ranges before{frames.begin, within_frames(gap.begin)};
  const Ranges after{within_frames(gap.end), frames.end};
  if (shape_.exclusion != FrameExclusion::kTies) return {batch.count, 2, {before, after}};
  return {batch.count, 3, {before, {within_frames(current.begin), within_frames(current.end)}, after}};
}

}  // namespace tiercel
