// fill: replaces a NULL with a point of the line through two known rows of its partition. Those are the nearest on
// either side, or else the two nearest on one side.
#include <algorithm>
#include <cmath>

#include "execution/sort/row_chunks.h"
#include "execution/window/window_rows.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// It holds any 64-bit integer exactly.
using Real = long double;

class NumberColumn {
 public:
  NumberColumn(Vector values, const Type& type) : values_(values), type_(type) {}

  const Vector& vector() const { return values_; }

  Real at(RowIndex row) const {
    if (values_.lane == Lane::kFloat32) return values_.values<float>()[row];
    if (values_.lane == Lane::kFloat64) return values_.values<double>()[row];
    return dispatch_integer_lane(values_.lane,
                                 [&]<typename T>(T) { return static_cast<Real>(values_.values<T>()[row]); });
  }

  bool is_finite(RowIndex row) const { return values_.is_valid(row) && is_finite_value(at(row)); }

  // The least and greatest dates and timestamps are the infinities.
  bool is_finite_value(Real value) const {
    if (type_.is_floating()) return std::isfinite(value);
    const Real margin = type_.is_timestamp() || type_ == TypeId::kDate ? 1 : 0;
    const IntegerRange range = type_.range();
    return value >= static_cast<Real>(range.min) + margin && value <= static_cast<Real>(range.max) - margin &&
           std::fabs(value) < 0x1p127L;
  }

 private:
  Vector values_;
  Type type_;
};

MarkedRows mark_known(const NumberColumn& values, const NumberColumn& keys, std::size_t row_count,
                      QueryContext& context) {
  const Buffer bits = context.memory.allocate_zeroed(mask_words(row_count) * sizeof(std::uint64_t));
  RowChunks(row_count).for_each(context, [&](const RowChunks::Chunk& chunk) {
    for (auto row = static_cast<RowIndex>(chunk.first_row); row < chunk.first_row + chunk.row_count; ++row) {
      if (values.is_finite(row) && keys.is_finite(row)) set_bit(bits.as<std::uint64_t>(), row);
    }
  });
  MarkedRows known(bits.as<std::uint64_t>(), row_count, context.memory);
  known.list_rows(context);
  return known;
}

class Fill final : public WindowEvaluator {
 public:
  Fill(const WindowCall& call, WindowRows& rows, ColumnId key)
      : lane_(call.type.full_lane()),
        values_(rows.whole(*call.arguments[0]), call.type),
        keys_(rows.whole(key), rows.context().columns[key].type),
        known_(mark_known(values_, keys_, rows.count(), rows.context())) {}

  Vector evaluate(const WindowBatch& batch) const override {
    const Vector given = slice(values_.vector(), batch.first, batch.count, batch.arena);
    if (given.validity == nullptr) return given;
    auto* data = batch.arena.allocate<std::byte>(batch.count * lane_bytes(lane_));
    auto* validity = batch.arena.allocate_zeroed<std::uint64_t>(mask_words(batch.count));
    store_in_layout(given, batch.count, {.lane = lane_}, data, batch.arena);
    store_validity(given, batch.count, validity, 0);
    for (RowIndex i = 0; i < batch.count; ++i) {
      if (given.is_valid(i) || !keys_.is_finite(batch.first + i)) continue;
      const std::optional<Real> value = estimate(batch.first + i, batch.partition.begin[i], batch.partition.end[i]);
      if (!value || !values_.is_finite_value(*value)) continue;
      dispatch_lane(lane_, [&]<typename T>(T) {
        if constexpr (lane_of<T>() <= Lane::kFloat64) reinterpret_cast<T*>(data)[i] = static_cast<T>(*value);
      });
      set_bit(validity, i);
    }
    return {.data = data, .validity = validity, .lane = lane_};
  }

 private:
  std::optional<Real> estimate(RowIndex row, RowIndex begin, RowIndex end) const {
    const RowIndex first = known_.count_before(begin);
    const RowIndex count = known_.count_before(end) - first;
    if (count == 0) return std::nullopt;
    if (count == 1) return values_.at(known_.row(first));
    const RowIndex second = std::clamp(known_.count_before(row), first + 1, first + count - 1);
    const RowIndex a = known_.row(second - 1);
    const RowIndex b = known_.row(second);
    const Real run = keys_.at(b) - keys_.at(a);
    if (run == 0) return values_.at(a);
    const Real rise = (values_.at(b) - values_.at(a)) * (keys_.at(row) - keys_.at(a)) / run;
    // As in DuckDB, a whole number is rounded outside of the known rows, and cut between them.
    const bool rounds = is_integer_lane(lane_) && (row < a || row > b);
    return values_.at(a) + (rounds ? std::nearbyint(rise) : rise);
  }

  Lane lane_;
  NumberColumn values_;
  NumberColumn keys_;
  MarkedRows known_;
};

}  // namespace

std::unique_ptr<WindowEvaluator> make_fill(const WindowCall& call, WindowRows& rows) {
  return std::make_unique<Fill>(call, rows, rows.window().order[0].column);
}

}  // namespace tiercel
