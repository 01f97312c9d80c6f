#include "formats/range_source.h"

#include <algorithm>

#include "common/error.h"
#include "expression/evaluator.h"
#include "formats/range_kernels.h"
#include "types/core/date_arithmetic.h"
#include "types/text.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

// A short sequence is cut finer, so that threads can share costly work on its rows.
constexpr std::size_t kMinMorselBatches = 8;
constexpr std::size_t kMaxMorselBatches = 60;
constexpr std::size_t kMorselsPerThread = 4;

// There can be 2^64 terms, so positions have 128 bits.
struct Sequence {
  Int128 start = 0;
  Int128 step = 1;
  Int128 count = 0;
  Type type = TypeId::kBigInt;
  // Months differ in length, so a sequence that steps by them is listed. `start` is then an index, and `step` is 1.
  std::shared_ptr<const std::vector<std::int64_t>> listed;

  Int128 term(Int128 position) const {
    return listed ? (*listed)[static_cast<std::size_t>(start + position)] : start + position * step;
  }

  IntegerRange range() const {
    if (count == 0) return {0, 0};
    return {std::min(term(0), term(count - 1)), std::max(term(0), term(count - 1))};
  }

  Sequence morsel(std::size_t index, std::size_t morsel_rows) const {
    const Int128 first = Int128{index} * morsel_rows;
    return {start + first * step, step, std::min<Int128>(morsel_rows, count - first), type, listed};
  }
};

class RangeReader final : public MorselReader {
 public:
  RangeReader(const Sequence& sequence, std::size_t morsel_rows)
      : sequence_(sequence), morsel_rows_(morsel_rows), lane_(lane_for(sequence.range())) {}

  ZoneVerdict judge(std::size_t morsel, std::size_t /*column*/, const ColumnFilter& filter) override {
    const Sequence terms = sequence_.morsel(morsel, morsel_rows_);
    const auto row_count = static_cast<std::size_t>(terms.count);
    return judge_with_nulls(filter, judge_integers(filter, terms.range(), row_count), 0, row_count);
  }

  std::size_t open(std::size_t morsel) override {
    morsel_ = sequence_.morsel(morsel, morsel_rows_);
    return static_cast<std::size_t>(morsel_.count);
  }

  Vector read(std::size_t /*column*/, const RowSelection& selection, Arena& arena) override {
    if (morsel_.listed) {
      auto* terms = arena.allocate<std::int64_t>(selection.count);
      const RowIndex* rows = selected_rows(selection, arena);
      for (std::size_t i = 0; i < selection.count; ++i) terms[i] = static_cast<std::int64_t>(morsel_.term(rows[i]));
      return flat_vector(terms);
    }
    void* values = arena.allocate<std::byte>(selection.count * lane_bytes(lane_));
    const auto step = static_cast<std::int64_t>(morsel_.step);
    if (selection.contiguous()) {
      write_terms(static_cast<std::int64_t>(morsel_.term(selection.first)), step, nullptr, selection.count, lane_,
                  values);
    } else {
      write_terms(static_cast<std::int64_t>(morsel_.start), step, selected_rows(selection, arena), selection.count,
                  lane_, values);
    }
    return {.data = values, .lane = lane_};
  }

 private:
  Sequence sequence_;
  std::size_t morsel_rows_;
  Lane lane_;
  Sequence morsel_;
};

class RangeScan final : public SourceScan {
 public:
  RangeScan(const Sequence& sequence, std::size_t thread_count) : sequence_(sequence) {
    const Int128 even_share = sequence.count / (thread_count * kMorselsPerThread * kBatchRows);
    morsel_rows_ =
        static_cast<std::size_t>(std::clamp<Int128>(even_share, kMinMorselBatches, kMaxMorselBatches)) * kBatchRows;
  }

  std::size_t morsel_count() const override {
    return static_cast<std::size_t>((sequence_.count + morsel_rows_ - 1) / morsel_rows_);
  }
  std::unique_ptr<MorselReader> make_reader() const override {
    return std::make_unique<RangeReader>(sequence_, morsel_rows_);
  }

 private:
  Sequence sequence_;
  std::size_t morsel_rows_;
};

class RangeSource final : public TableSource {
 public:
  RangeSource(std::string_view name, const Sequence& sequence)
      : schema_{{std::string(name), sequence.type}}, sequence_(sequence) {}

  const Schema& schema() const override { return schema_; }
  double estimated_row_count() const override { return static_cast<double>(sequence_.count); }

  ColumnStatistics statistics(std::size_t /*column*/) const override {
    return {.facts = {.range = sequence_.range(), .nullable = false},
            .unique = true,
            .ascending = sequence_.count < 2 || sequence_.term(0) < sequence_.term(1),
            .distinct_count = estimated_row_count()};
  }

  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override {
    return std::make_unique<RangeScan>(sequence_, options.thread_count);
  }

 private:
  Schema schema_;
  Sequence sequence_;
};

Int128 bigint_argument(std::string_view function, const Value& value) {
  const TypeId type = value.type().id();
  Int128 result = 0;
  if (value.type().is_integer()) {
    result = value.as_integral();
  } else if (type != TypeId::kVarchar || !parse_integer(value.as_string(), result)) {
    throw Error(ErrorCode::kTypeMismatch, "{}() takes BIGINT arguments, not the {} {}", function, value.type().name(),
                value.to_sql());
  }
  if (!lane_range(Lane::kInt64).contains(result)) {
    throw Error(ErrorCode::kOutOfRange, "the argument {} of {}() does not fit BIGINT", value.to_sql(), function);
  }
  return result;
}

Sequence even_sequence(std::string_view function, Int128 start, Int128 stop, Int128 step, bool includes_stop) {
  if (step == 0) throw Error(ErrorCode::kInvalidArgument, "the step of {}() cannot be 0", function);
  const Int128 reach = (step > 0 ? stop - start : start - stop) - (includes_stop ? 0 : 1);
  return {start, step, reach < 0 ? 0 : reach / (step > 0 ? step : -step) + 1};
}

Value cast_argument(const Value& value, Type type, MemoryPool& memory) {
  return evaluate_constant(make_cast(make_constant(value), type), memory);
}

// Each term is the one before it plus the step.
Sequence timestamp_sequence(std::string_view function, std::span<const Value> arguments, bool includes_stop,
                            MemoryPool& memory) {
  const bool has_zone = arguments[0].type() == TypeId::kTimestampTz || arguments[1].type() == TypeId::kTimestampTz;
  const Type type = has_zone ? TypeId::kTimestampTz : TypeId::kTimestamp;
  const Int128 start = cast_argument(arguments[0], type, memory).as_integral();
  const Int128 stop = cast_argument(arguments[1], type, memory).as_integral();
  const Interval step = cast_argument(arguments[2], TypeId::kInterval, memory).as_interval();
  const bool ascends = step.months > 0 || step.days > 0 || step.micros > 0;
  if (!core::is_finite_timestamp(start) || !core::is_finite_timestamp(stop) ||
      (ascends && (step.months < 0 || step.days < 0 || step.micros < 0))) {
    throw Error(ErrorCode::kInvalidArgument, "{}() takes finite timestamps, and a step whose fields have one sign",
                function);
  }
  Sequence sequence = even_sequence(function, start, stop, core::interval_length(step), includes_stop);
  sequence.type = type;
  if (step.months == 0) return sequence;
  auto terms = std::make_shared<std::vector<std::int64_t>>();
  for (core::Checked<std::int64_t> term = {static_cast<std::int64_t>(start)};
       term.ok() && (term.value == stop ? includes_stop : (term.value < stop) == ascends);
       term = core::add_interval(term.value, step, 1)) {
    terms->push_back(term.value);
  }
  return {0, 1, static_cast<Int128>(terms->size()), type, terms};
}

Sequence sequence_of(std::string_view function, const TableFunctionCall& call, bool includes_stop, MemoryPool& memory) {
  const std::vector<Value>& arguments = call.arguments;
  if (arguments.empty() || arguments.size() > 3 || !call.named_arguments.empty()) {
    throw Error(ErrorCode::kInvalidArgument, "{}() takes (stop), (start, stop) or (start, stop, step)", function);
  }
  const bool is_temporal =
      arguments.size() == 3 && std::ranges::any_of(arguments, [](const Value& value) {
        return value.type() == TypeId::kInterval || value.type() == TypeId::kDate || value.type().is_timestamp();
      });
  if (std::ranges::any_of(arguments, &Value::is_null))
    return {.type = is_temporal ? TypeId::kTimestamp : TypeId::kBigInt};
  if (is_temporal) return timestamp_sequence(function, arguments, includes_stop, memory);
  const Int128 start = arguments.size() > 1 ? bigint_argument(function, arguments[0]) : 0;
  const Int128 stop = bigint_argument(function, arguments[arguments.size() > 1 ? 1 : 0]);
  const Int128 step = arguments.size() > 2 ? bigint_argument(function, arguments[2]) : 1;
  return even_sequence(function, start, stop, step, includes_stop);
}

}  // namespace

std::shared_ptr<const TableSource> open_range(const TableFunctionCall& call, const SourceContext& context) {
  return std::make_shared<RangeSource>("range", sequence_of("range", call, false, context.memory));
}

std::shared_ptr<const TableSource> open_generate_series(const TableFunctionCall& call, const SourceContext& context) {
  return std::make_shared<RangeSource>("generate_series", sequence_of("generate_series", call, true, context.memory));
}

}  // namespace tiercel
