// Floats that were short decimals, as packed integers over a power of ten. It is used only if every value comes back
// bit for bit, so never for NaN, an infinity or -0.0. Decoding keeps order, so a range of floats is a range of
// integers.
#include <cmath>

#include "storage/disk/disk_writer.h"
#include "storage/encodings/encodings.h"
#include "storage/encodings/layouts.h"
#include "storage/packing_kernels.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

using Layout = ScaledFloatLayout;

double decode(std::int64_t units, double divisor, Lane lane) {
  const double value = static_cast<double>(units) / divisor;
  return lane == Lane::kFloat32 ? static_cast<float>(value) : value;
}

class ScaledFloatSegment final : public Segment {
 public:
  explicit ScaledFloatSegment(Buffer bytes)
      : Segment(std::move(bytes)),
        units_(this->bytes().data(), section<Layout>(header().layout)->units),
        divisor_(section<Layout>(header().layout)->divisor) {}

  bool bound_blocks(std::size_t first_row, std::span<ZoneBounds> blocks) const override {
    const auto value_of = [&](Int128 units) {
      return decode(static_cast<std::int64_t>(units), divisor_, header().lane);
    };
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      const IntegerRange units = units_.block_range(first_row / kBlockRows + i);
      blocks[i].floats = {value_of(units.min), value_of(units.max)};
    }
    return true;
  }

  void compress_values(DiskWriter&, DiskWriter& values) const override {
    values.write_unsigned(static_cast<std::uint64_t>(divisor_));
    units_.compress(values);
  }

 private:
  void filter_values(const ColumnFilter& filter, const ColumnLayout& layout, RowSpan rows, std::uint64_t* mask,
                     Arena& arena) const override {
    const auto* range = std::get_if<FloatRange>(&filter);
    if (range == nullptr) return decode_and_filter(filter, layout, rows, mask, arena);
    const std::int64_t min = first_units([&](double value) { return !float_less(value, range->min); });
    const std::int64_t limit = first_units([&](double value) { return float_less(range->max, value); });
    units_.filter(IntegerRange{min, limit - 1}, rows, mask);
  }

  Vector read_values(std::size_t first_row, const RowSelection& selection, const ColumnLayout&,
                     Arena& arena) const override {
    const Vector units = units_.read(first_row, selection, Lane::kInt64, 1, arena);
    auto* values = arena.allocate<std::byte>(selection.count * lane_bytes(header().lane));
    unscale(units.values<std::int64_t>(), selection.count, divisor_, header().lane, values);
    return {.data = values, .lane = header().lane};
  }

  // Where a condition on the decoded value starts to hold, or one past the greatest units.
  template <typename Condition>
  std::int64_t first_units(const Condition& holds) const {
    auto low = static_cast<std::int64_t>(units_.range().min);
    auto high = static_cast<std::int64_t>(units_.range().max + 1);
    while (low < high) {
      const std::int64_t middle = low + (high - low) / 2;
      if (holds(decode(middle, divisor_, header().lane))) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  PackedIntegers units_;
  double divisor_;
};

bool scale_all(Vector values, std::size_t count, double divisor, std::int64_t* units) {
  for (std::size_t row = 0; row < count; ++row) {
    const double value = values.lane == Lane::kFloat32 ? values.values<float>()[row] : values.values<double>()[row];
    if (!(std::fabs(value * divisor) < Layout::kMaxUnits)) return false;
    units[row] = static_cast<std::int64_t>(std::nearbyint(value * divisor));
    const double decoded = decode(units[row], divisor, values.lane);
    if (std::bit_cast<std::uint64_t>(decoded) != std::bit_cast<std::uint64_t>(value)) return false;
  }
  return true;
}

}  // namespace

SegmentPtr try_encode_scaled_floats(Vector values, SegmentWriter& writer) {
  const FloatRange bounds = writer.zone().floats;
  // The units must be narrower than the floats.
  const double max_span = values.lane == Lane::kFloat32 ? 0x1p16 : 0x1p32;
  auto* units = writer.scratch().allocate<std::int64_t>(writer.row_count());
  for (double divisor = 1; divisor <= Layout::kMaxDivisor && (bounds.max - bounds.min) * divisor < max_span;
       divisor *= 10) {
    if (!scale_all(values, writer.row_count(), divisor, units)) continue;
    const Layout layout = {pack_integers(units, writer), divisor};
    return std::make_shared<ScaledFloatSegment>(writer.finish(Encoding::kScaledFloat, values.lane, layout));
  }
  return nullptr;
}

SegmentPtr expand_scaled_floats(Lane lane, RecordReader& reader, SegmentWriter& writer) {
  const auto divisor = static_cast<double>(reader.read_unsigned(static_cast<std::uint64_t>(Layout::kMaxDivisor)));
  const Layout layout = {expand_packed_integers(reader, writer), divisor};
  reader.expect(layout.is_in_range(), "scaled floats are out of range");
  return std::make_shared<ScaledFloatSegment>(writer.finish(Encoding::kScaledFloat, lane, layout));
}

}  // namespace tiercel
