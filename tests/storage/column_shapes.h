// Columns that between them reach every encoding, and each width and frame of packed integers.
#pragma once

#include <limits>
#include <string>

#include "storage/segment.h"
#include "test_tables.h"

namespace tiercel::test::shapes {

struct Shape {
  const char* name;
  Encoding encoding;  // Of a full row group.
  double max_bytes_per_row;
  Value (*value)(std::int64_t row, Random& random);
};

inline Value huge(Int128 value) { return Value::integral(TypeId::kHugeInt, value); }
inline Value real(double value) { return Value::floating(TypeId::kDouble, value); }

inline Value sentence(Random& random) {
  constexpr const char* kWords[] = {"ab", "abc", "b", "quick ", "", "\xc3\xa9", "slow fox", "aab", "a long word here"};
  std::string text;
  for (std::int64_t count = random.below(9); count > 0; --count) text += kWords[random.below(std::size(kWords))];
  return Value::varchar(text + (random.below(8) == 0 ? "" : std::to_string(random.below(1'000'000))));
}

inline Value any_double(Random& random) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kSpecial[] = {0.0, -0.0, kInfinity, -kInfinity, std::numeric_limits<double>::quiet_NaN()};
  return real(random.below(10) == 0 ? kSpecial[random.below(5)] : static_cast<double>(random.below(9999) - 5000) / 7);
}

using enum Encoding;
using Row = std::int64_t;
constexpr std::int64_t kMin = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kMax = std::numeric_limits<std::int64_t>::max();

inline const Shape kShapes[] = {
    {"all_null", kAllNull, 0.2, [](Row, Random&) { return Value::null(TypeId::kInteger); }},
    {"constant", kFrameOfReference, 0.1, [](Row, Random&) { return Value::bigint(1234567); }},
    {"constant_blocks", kFrameOfReference, 0.1, [](Row row, Random&) { return Value::bigint(row / 2048 * 1001 - 7); }},
    {"bytes", kFrameOfReference, 1.1, [](Row, Random& r) { return Value::bigint(r.below(256) - 128); }},
    {"framed_bytes", kFrameOfReference, 1.1, [](Row, Random& r) { return Value::bigint(r.below(256) + 1000); }},
    {"shorts", kFrameOfReference, 2.1, [](Row, Random& r) { return Value::bigint(r.below(400)); }},
    {"framed_shorts", kFrameOfReference, 2.1, [](Row, Random& r) { return Value::bigint(r.below(65536)); }},
    {"ints", kFrameOfReference, 4.1, [](Row, Random& r) { return Value::bigint(r.below(300'000) - 100'000); }},
    {"ascending", kFrameOfReference, 2.1, [](Row row, Random&) { return Value::bigint(row * 3 + row % 2); }},
    {"clustered", kFrameOfReference, 1.1, [](Row row, Random& r) { return Value::bigint(row / 16 + r.below(50)); }},
    {"near_least", kFrameOfReference, 1.1, [](Row, Random& r) { return Value::bigint(kMin + r.below(200)); }},
    {"near_greatest", kFrameOfReference, 2.1, [](Row, Random& r) { return Value::bigint(kMax - r.below(999)); }},
    {"longs", kFrameOfReference, 8.1, [](Row, Random& r) { return Value::bigint(static_cast<Row>(r.next())); }},
    {"wrapping", kFrameOfReference, 8.1,
     [](Row, Random& r) { return Value::bigint((r.below(3) << 32) + r.below(99)); }},
    {"multiples", kFrameOfReference, 1.1, [](Row, Random& r) { return Value::bigint((r.below(90) - 40) * 100); }},
    {"small_huge", kFrameOfReference, 1.1, [](Row, Random& r) { return huge(r.below(100)); }},
    {"huge", kPlain, 16.1, [](Row, Random& r) { return huge((Int128{r.below(5) - 2} << 100) + r.below(500)); }},
    {"prices", kScaledFloat, 2.1, [](Row, Random& r) { return real(static_cast<double>(r.below(9999) - 99) / 100); }},
    {"float_prices", kScaledFloat, 2.1,
     [](Row, Random& r) { return Value::floating(TypeId::kFloat, static_cast<float>(r.below(999)) / 10); }},
    {"doubles", kPlain, 8.1, [](Row, Random& r) { return any_double(r); }},
    {"floats", kPlain, 4.1,
     [](Row, Random& r) { return Value::floating(TypeId::kFloat, static_cast<float>(any_double(r).as_floating())); }},
    {"intervals", kPlain, 16.1, [](Row, Random& r) { return Value::interval({1, 2, r.below(1000)}); }},
    {"few_strings", kDictionaryText, 1.1,
     [](Row, Random& r) { return Value::varchar(std::string(r.below(20), static_cast<char>('a' + r.below(3)))); }},
    {"drifting_strings", kDictionaryText, 1.3,
     [](Row row, Random& r) { return Value::varchar("ab" + std::to_string(100'000 + row / 300 + r.below(9))); }},
    {"long_strings", kDictionaryText, 1.3,
     [](Row, Random& r) { return Value::varchar(std::string(254 + r.below(4), 'a') + std::to_string(r.below(9))); }},
    {"sentences", kPlainText, 35, [](Row, Random& r) { return sentence(r); }},
};

inline Column generate(const Shape& shape, std::size_t row_count, bool with_nulls, Random& random) {
  Column column;
  for (std::size_t row = 0; row < row_count; ++row) {
    column.push_back(shape.value(static_cast<Row>(row), random));
    if (with_nulls && random.below(10) == 0) column.back() = Value::null(column.back().type());
  }
  return column;
}

}  // namespace tiercel::test::shapes
