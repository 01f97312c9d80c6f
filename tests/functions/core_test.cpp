#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "types/core/comparison.h"
#include "types/core/date_part.h"

namespace tiercel::core {
namespace {

std::vector<Int128> edge_integers() {
  std::vector<Int128> values = {kInt128Min, kInt128Min + 1, kInt128Max, power_of_ten(19), power_of_ten(38) - 1};
  for (const int bit : {0, 1, 31, 32, 62, 63, 64, 65, 126}) {
    for (const int offset : {-1, 0, 1}) {
      values.push_back((Int128{1} << bit) + offset);
      values.push_back(-values.back());
    }
  }
  return values;
}

TEST(Cores, CheckedArithmeticAgreesWithTheCompilers) {
  for (const Int128 a : edge_integers()) {
    for (const Int128 b : edge_integers()) {
      Int128 expected = 0;
      const auto agrees = [&](bool overflows, Checked<Int128> result) {
        return overflows ? result.status == Status::kOutOfRange : result.ok() && result.value == expected;
      };
      EXPECT_TRUE(agrees(__builtin_add_overflow(a, b, &expected), add(a, b)));
      EXPECT_TRUE(agrees(__builtin_sub_overflow(a, b, &expected), subtract(a, b)));
      EXPECT_TRUE(agrees(__builtin_mul_overflow(a, b, &expected), multiply(a, b)));
    }
  }
}

TEST(Cores, DivisionRefusesZeroAndTheOneQuotientThatOverflows) {
  constexpr Int64 kMin = std::numeric_limits<Int64>::min();
  EXPECT_EQ(divide<Int64>(1, 0, kMin).status, Status::kDivisionByZero);
  EXPECT_EQ(remainder<Int64>(kMin, -1, kMin).status, Status::kOutOfRange);
  EXPECT_EQ(divide<Int64>(-999, -1, -999).value, 999);
  EXPECT_EQ(remainder<Int64>(-7, 2, kMin).value, -1);
}

TEST(Cores, RoundingAgreesWithTheLibrary) {
  for (const double magnitude : {0.0, 0.49999999999999994, 0.5, 1.5, 2.5, 2.4, 4503599627370495.5, 1e300}) {
    for (const double value : {magnitude, -magnitude}) {
      EXPECT_EQ(round_half_to_even(value), std::nearbyint(value));
      EXPECT_EQ(round_half_away_from_zero(value), std::round(value));
    }
  }
  for (Int64 value = -25; value <= 25; ++value) {
    const double tenths = static_cast<double>(value) / 10;
    EXPECT_EQ(divide_rounding<Int64>(value, 10, Rounding::kHalfAwayFromZero), std::round(tenths));
    EXPECT_EQ(divide_rounding<Int64>(value, 10, Rounding::kDown), std::floor(tenths));
    EXPECT_EQ(divide_rounding<Int64>(value, 10, Rounding::kUp), std::ceil(tenths));
  }
}

TEST(Cores, NanIsGreatestAndZerosAreEqual) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double ascending[] = {-kInfinity, -1, 0, 1, kInfinity, std::nan("")};
  for (const double& a : ascending) {
    for (const double& b : ascending) {
      EXPECT_EQ(is_less(a, b), &a < &b);
      EXPECT_EQ(is_equal(a, b), &a == &b);
    }
  }
  EXPECT_TRUE(is_equal(-0.0, 0.0));
  EXPECT_FALSE(is_less(-0.0, 0.0));
}

TEST(Cores, NearDaysAgreeWithTheFullCalendar) {
  for (const Int32 first : {kFirstNearDay, kLastNearDay - 150'000}) {
    for (Int32 days = first; days <= first + 150'000; ++days) {
      const CivilDate near = civil_from_near_days(days);
      const CivilDate full = civil_from_days(days);
      ASSERT_TRUE(near.year == full.year && near.month == full.month && near.day == full.day) << days;
      ASSERT_EQ(from_civil(near), days);
    }
  }
}

}  // namespace
}  // namespace tiercel::core
