#include "formats/arrow/arrow_filters.h"

#include <algorithm>
#include <cmath>

#include "types/text.h"

namespace tiercel {
namespace {

class Translation {
 public:
  explicit Translation(const ArrowFormat& format) : format_(format), type_(format.type) {}

  void operator()(const IsNull& test) {
    if (!type_.is_nested()) comparisons.push_back({test.negated ? TIERCEL_IS_NOT_NULL : TIERCEL_IS_NULL});
  }

  void operator()(const IntegerRange& wanted) {
    const bool is_as_stored = format_.multiplier == format_.divisor && type_ != TypeId::kUuid && type_ != TypeId::kNull;
    if (!type_.is_integral() || !is_as_stored) return;
    const IntegerRange all = type_.range();
    const IntegerRange range = wanted.intersect(all);
    if (range.empty()) return;
    if (range.min == range.max) return add(TIERCEL_EQUAL, Value::integral(type_, range.min));
    if (range.min > all.min) add(TIERCEL_GREATER_OR_EQUAL, Value::integral(type_, range.min));
    if (range.max < all.max) add(TIERCEL_LESS_OR_EQUAL, Value::integral(type_, range.max));
  }
  void operator()(const KeyBitmap& keys) { (*this)(keys.range); }
  void operator()(const KeyBloom& keys) { (*this)(keys.range); }

  // In SQL a NaN is above every number, so only a range that ends below it has the same meaning.
  void operator()(const FloatRange& range) {
    if (!type_.is_floating() || std::isnan(range.min) || std::isnan(range.max)) return;
    if (std::isfinite(range.min)) add(TIERCEL_GREATER_OR_EQUAL, Value::floating(type_, range.min));
    if (std::isfinite(range.max)) add(TIERCEL_LESS_OR_EQUAL, Value::floating(type_, range.max));
  }

  void operator()(const TextRange& range) {
    if (!range.min.empty() && is_value(range.min)) add(TIERCEL_GREATER_OR_EQUAL, Value::bytes(type_, range.min));
    if (range.limit && is_value(*range.limit)) add(TIERCEL_LESS, Value::bytes(type_, *range.limit));
  }

  void operator()(const TextSet& set) {
    if (set.values.empty() || !std::ranges::all_of(set.values, [&](auto& text) { return is_value(text); })) return;
    if (!set.negated) comparisons.push_back({TIERCEL_EQUAL});
    for (const std::string& text : set.values) {
      if (set.negated) comparisons.push_back({TIERCEL_NOT_EQUAL});
      comparisons.back().values.push_back(Value::bytes(type_, text));
    }
  }

  void operator()(const auto& /*other*/) {}

  std::vector<ArrowComparison> comparisons;

 private:
  bool is_value(std::string_view bytes) const {
    return type_ == TypeId::kBlob || (type_ == TypeId::kVarchar && is_valid_utf8(bytes));
  }
  void add(tiercel_comparison comparison, Value value) { comparisons.push_back({comparison, {std::move(value)}}); }

  const ArrowFormat& format_;
  const Type& type_;
};

}  // namespace

std::vector<ArrowComparison> arrow_comparisons(const ArrowFormat& format, const ColumnFilter& filter) {
  Translation translation(format);
  std::visit(translation, filter);
  return std::move(translation.comparisons);
}

}  // namespace tiercel
