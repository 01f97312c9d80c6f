// Types and values, and their spellings as text.
#include "types/text.h"

#include <cmath>

#include "tests/types/random_vectors.h"

namespace tiercel::test {
namespace {

// A NULL if the text is refused.
Value parse(const Type& type, std::string_view text) {
  const Value refused = Value::null(type);
  bool boolean = false;
  Int128 integer = 0;
  float single = 0;
  double number = 0;
  std::int32_t days = 0;
  std::int64_t micros = 0;
  Interval interval{};
  std::string bytes;
  switch (type.id()) {
    case TypeId::kBoolean:
      return parse_boolean(text, boolean) ? Value::boolean(boolean) : refused;
    case TypeId::kDecimal:
      return parse_decimal(text, type.precision(), type.scale(), integer) ? Value::integral(type, integer) : refused;
    case TypeId::kFloat:
      return parse_float(text, single) ? Value::floating(type, single) : refused;
    case TypeId::kDouble:
      return parse_double(text, number) ? Value::floating(type, number) : refused;
    case TypeId::kDate:
      return parse_date(text, days) ? Value::integral(type, days) : refused;
    case TypeId::kTimestamp:
      return parse_timestamp(text, micros) ? Value::integral(type, micros) : refused;
    case TypeId::kInterval:
      return parse_interval(text, interval) ? Value::interval(interval) : refused;
    case TypeId::kBlob:
      return parse_blob(text, bytes) ? Value::blob(bytes) : refused;
    default:
      return parse_integer(text, integer) ? Value::integral(type, integer) : refused;
  }
}

struct Spelling {
  std::string_view input;
  std::string_view output = input;
};

void expect_spellings(const Type& type, std::initializer_list<Spelling> accepted,
                      std::initializer_list<std::string_view> refused) {
  for (const Spelling& spelling : accepted)
    EXPECT_EQ(parse(type, spelling.input).to_string(), spelling.output) << spelling.input;
  for (const std::string_view text : refused) EXPECT_TRUE(parse(type, text).is_null()) << text;
}

TEST(Text, Booleans) {
  expect_spellings(TypeId::kBoolean, {{"true"}, {"T", "true"}, {"yes", "true"}, {"0", "false"}, {" FALSE ", "false"}},
                   {"", "on", "tr", "2"});
}

TEST(Text, Integers) {
  expect_spellings(TypeId::kHugeInt,
                   {{"0"},
                    {"-0", "0"},
                    {" +5 ", "5"},
                    {"00012", "12"},
                    {"2.5", "3"},
                    {"-1.5", "-2"},
                    {"1.49", "1"},
                    {".5", "1"},
                    {"5.", "5"},
                    {"1e3", "1000"},
                    {"15e-1", "2"},
                    {"5e-2", "0"},
                    {"0e999999999999999999999", "0"},
                    {"1_000", "1000"},
                    {"0x1F", "31"},
                    {"0b101", "5"},
                    {"9999999999999999999"},
                    {"10000000000000000000000000000000000001"},
                    {"170141183460469231731687303715884105727"},
                    {"-170141183460469231731687303715884105728"}},
                   {"", "-", ".", "- 5", "+-5", "1 2", "1e", "1e1.5", "1e39", "1__0", "_1", "1_", "0x", "-0x1", "0b2",
                    "170141183460469231731687303715884105728", "170141183460469231731687303715884105727.5"});
}

TEST(Text, Decimals) {
  expect_spellings(Type::decimal(5, 2),
                   {{"999.99"},
                    {"1", "1.00"},
                    {"1.005", "1.01"},
                    {"-0.001", "0.00"},
                    {"-.5", "-0.50"},
                    {"1e2", "100.00"},
                    {"5e-3", "0.01"}},
                   {"999.995", "1000", "1e3", "0x1", "."});
  expect_spellings(Type::decimal(3, 3), {{"0.5", ".500"}, {"-0.05", "-.050"}, {"0", ".000"}}, {"1"});
  expect_spellings(Type::decimal(38, 37),
                   {{"-9.9999999999999999999999999999999999999"}, {"0.0000000000000000000000000000000000001"}},
                   {"10", "100"});
}

TEST(Text, FloatingPoint) {
  expect_spellings(TypeId::kDouble,
                   {{"1", "1.0"},
                    {"-0", "-0.0"},
                    {"0.1"},
                    {"1e15", "1000000000000000.0"},
                    {"1e16", "1e+16"},
                    {"1e-4", "0.0001"},
                    {"1e-5", "1e-05"},
                    {"5e-324"},
                    {"NaN", "nan"},
                    {"-Infinity", "-inf"},
                    {" +inf ", "inf"},
                    {"1e400", "inf"},
                    {" +1_000.5 ", "1000.5"},
                    {"+.5e-1", "0.05"}},
                   {"", "1e", "0x10", "infinit", "1d", "+-1", "1._5"});
  expect_spellings(TypeId::kFloat, {{"0.1"}, {"16777217", "16777216.0"}, {"3.4028235e+38"}, {"1e39", "inf"}}, {"x"});
}

TEST(Text, Dates) {
  expect_spellings(
      TypeId::kDate,
      {{"2024-02-29"},
       {"2020/1/2", "2020-01-02"},
       {"20-01-02", "0020-01-02"},
       {"0044-03-15 (BC)"},
       {"0000-01-01", "0001-01-01 (BC)"},
       {"-1-1-1", "0002-01-01 (BC)"},
       {"2020-01-02 23:00:00-05", "2020-01-02"},
       {"epoch", "1970-01-01"},
       {"INFINITY", "infinity"},
       {"-inf", "-infinity"},
       {"5881580-07-10"},
       {"5877642-06-25 (BC)"}},
      {"", "2023-02-29", "2020-13-01", "2020-00-01", "2020-01/02", "20200102", "2020-01-002", "2020-01-02x",
       "2020-01-02 25:00:00", "0000-01-01 (BC)", "5881580-07-11", "5877642-06-24 (BC)", "202x-01-02"});
}

TEST(Text, Timestamps) {
  expect_spellings(
      TypeId::kTimestamp,
      {{"2020-01-02", "2020-01-02 00:00:00"},
       {"2020-01-02T3:4", "2020-01-02 03:04:00"},
       {"1969-12-31 23:59:59.9999999", "1969-12-31 23:59:59.999999"},
       {"2020-01-02 03:04:05+02:30", "2020-01-02 03:04:05"},
       {"2020-01-02 03:04:05.50Z", "2020-01-02 03:04:05.5"},
       {"2020-01-02 03:04:05 UTC", "2020-01-02 03:04:05"},
       {"2020-01-02 24:00:00", "2020-01-03 00:00:00"},
       {"0044-03-15 (BC) 01:02:03"},
       {"294247-01-10 04:00:54.775806"},
       {"290309-12-22 (BC) 00:00:00"},
       {"-infinity"}},
      {"2020-01-02T", "2020-01-02 03", "2020-01-02 24:00:01", "2020-01-02 23:59:60", "2020-01-02 03:04:05+2",
       "2020-01-02 03:04:05 PM", "294247-01-10 04:00:54.775807", "290309-12-21 (BC) 23:00:00"});
}

TEST(Text, Intervals) {
  expect_spellings(TypeId::kInterval,
                   {{"2 years 1 month 4 days"},
                    {"-1 year -2 months"},
                    {"1 day -01:02:03.5"},
                    {"0 days", "00:00:00"},
                    {"100:00:00"},
                    {"1.5", "00:00:01.5"},
                    {"@ 1d2H ago", "-1 day -02:00:00"},
                    {"1.55 months", "1 month 16 days 12:00:00"},
                    {"1.5 weeks", "10 days 12:00:00"},
                    {"1.05 year", "1 year 1 month"},
                    {"1.1 quarter", "3 months 9 days"},
                    {"1 y 2 mon 3 w 4 d 5 h 6 m 7 s 8 ms 9 us", "1 year 2 months 25 days 05:06:07.008009"},
                    {"-2562047788:00:54.775808"}},
                   {"", "day", "1 day 5", "1 mo", "1 day, 2 hours", "1:60:00", "3000000000 days", "1 day ago 1 day",
                    "2562047788:00:54.775808", "99999999999999999999 us"});
}

TEST(Text, Blobs) {
  expect_spellings(TypeId::kBlob, {{"a\\x00\\xFF b"}, {"'\"\\x5c", "\\x27\\x22\\x5C"}, {""}},
                   {"\\", "\\x4", "\\xZZ", "\\X41", "é"});
}

TEST(Text, ValuesReadBackAsThemselves) {
  MemoryPool pool;
  RandomVectors random(2, pool);
  const auto expect_round_trip = [](const Value& value) {
    ASSERT_TRUE(not_distinct(parse(value.type(), value.to_string()), value)) << value.to_string();
  };
  for (const Lane lane : kAllLanes) {
    for (const Value& value : values_of(random.vector(lane, VectorForm::kFlat, 2000), 2000)) {
      if (!value.is_null()) expect_round_trip(lane == Lane::kString ? Value::blob(value.as_string()) : value);
    }
  }
  for (int i = 0; i < 2000; ++i) {
    const auto number = static_cast<std::int64_t>(random.word()) >> (1 + random.below(63));
    expect_round_trip(Value::integral(TypeId::kDate, number >> 32));
    expect_round_trip(Value::integral(TypeId::kTimestamp, number));
    expect_round_trip(Value::integral(Type::decimal(38, static_cast<int>(random.below(39))),
                                      Int128{number} * (i % 2 == 0 ? 1 : -number)));
  }
}

TEST(Text, Utf8IsCheckedAtEveryPosition) {
  for (std::size_t before = 0; before < 40; ++before) {
    for (const std::size_t after : {0, 3, 20}) {
      const auto is_valid = [&](const char* middle) {
        return is_valid_utf8(std::string(before, 'a') + middle + std::string(after, 'b'));
      };
      for (const char* good : {"", "é", "€", "\xed\x9f\xbf", "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf"})
        ASSERT_TRUE(is_valid(good));
      for (const char* bad : {"\x80", "\xc3", "\xc0\xaf", "\xe0\x9f\xbf", "\xe2\x82", "\xed\xa0\x80",
                              "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\xff"})
        ASSERT_FALSE(is_valid(bad));
    }
  }
}

TEST(Types, TravelInTheNarrowestLaneThatHoldsThem) {
  EXPECT_EQ(lane_for({-128, 127}), Lane::kInt8);
  EXPECT_EQ(lane_for({0, 128}), Lane::kInt16);
  EXPECT_EQ(Type(TypeId::kUInteger).full_lane(), Lane::kInt64);
  EXPECT_EQ(Type(TypeId::kUBigInt).full_lane(), Lane::kInt128);
  EXPECT_EQ(Type::decimal(18, 2).full_lane(), Lane::kInt64);
  EXPECT_EQ(Type::decimal(19, 2).full_lane(), Lane::kInt128);
  EXPECT_EQ(Type::decimal(15, 2).name(), "DECIMAL(15,2)");
}

TEST(Values, PrintAsLiterals) {
  EXPECT_EQ(Value::varchar("it's").to_sql(), "'it''s'");
  EXPECT_EQ(Value::integral(TypeId::kDate, 0).to_sql(), "DATE '1970-01-01'");
  EXPECT_EQ(Value::floating(TypeId::kDouble, HUGE_VAL).to_sql(), "DOUBLE 'inf'");
  EXPECT_EQ(Value::integral(Type::decimal(4, 2), -5).to_sql(), "-0.05");
  EXPECT_EQ(Value::null(TypeId::kDate).to_sql(), "NULL");
}

TEST(Values, OrderAsSqlDoesButAreEqualOnlyBitForBit) {
  const auto number = [](double value) { return Value::floating(TypeId::kDouble, value); };
  EXPECT_GT(compare(number(-NAN), number(HUGE_VAL)), 0);
  EXPECT_EQ(compare(number(-0.0), number(0.0)), 0);
  EXPECT_FALSE(number(-0.0) == number(0.0));
  EXPECT_EQ(compare(Value::interval({1, 0, 0}), Value::interval({0, 30, 0})), 0);
  EXPECT_FALSE(Value::interval({1, 0, 0}) == Value::interval({0, 30, 0}));
  EXPECT_GT(compare(Value::varchar("é"), Value::varchar("z")), 0);
}

}  // namespace
}  // namespace tiercel::test
