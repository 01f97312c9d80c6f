#include "remote/postgres/wire_values.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <optional>

#include "types/core/arithmetic.h"
#include "types/text.h"

namespace tiercel::postgres {
namespace {

// Groups of four decimal digits, of which the first counts 10000^weight. The last is never zero.
struct Numeric {
  static constexpr std::size_t kHeaderBytes = 8;
  static constexpr std::uint16_t kNegative = 0x4000;
  static constexpr std::uint16_t kNan = 0xc000;
  static constexpr std::uint16_t kInfinity = 0xd000;

  static std::optional<Numeric> of(std::string_view bytes) {
    if (bytes.size() < kHeaderBytes) return std::nullopt;
    const Numeric numeric{load_big_endian<std::uint16_t>(bytes.data()), load_big_endian<std::int16_t>(bytes.data() + 2),
                          load_big_endian<std::uint16_t>(bytes.data() + 4), bytes.data() + kHeaderBytes};
    return bytes.size() == kHeaderBytes + 2 * static_cast<std::size_t>(numeric.count) ? std::optional(numeric)
                                                                                      : std::nullopt;
  }

  bool is_finite() const { return sign == 0 || sign == kNegative; }
  unsigned group(int index) const { return load_big_endian<std::uint16_t>(groups + 2 * index); }
  // The power of ten that the last group counts.
  int exponent() const { return 4 * (weight + 1 - count); }

  int count;
  int weight;
  std::uint16_t sign;
  const char* groups;
};

// The last group may have zeros past the scale, and dropping them first keeps the sum in range.
template <typename Unsigned>
Unsigned scaled_magnitude(const Numeric& numeric, int shift) {
  constexpr unsigned kPowers[] = {1, 10, 100, 1000, 10'000};
  Unsigned sum = 0;
  for (int i = 0; i < numeric.count - 1; ++i) sum = sum * 10'000 + numeric.group(i);
  const unsigned last = numeric.group(numeric.count - 1);
  if (shift < 0) return sum * kPowers[4 + shift] + last / kPowers[-shift];
  return (sum * 10'000 + last) * static_cast<Unsigned>(core::power_of_ten(shift));
}

bool decode_long_double(const Numeric& numeric, double& magnitude) {
  std::string digits = std::to_string(numeric.group(0));
  for (int i = 1; i < numeric.count; ++i) digits += fmt::format("{:04}", numeric.group(i));
  if (!parse_double(fmt::format("{}e{}", digits, numeric.exponent()), magnitude)) return false;
  const bool loses_whole_digits = magnitude >= 0x1p53 && numeric.exponent() >= 0 &&
                                  digits.find_last_not_of('0') >= std::numeric_limits<double>::digits10;
  return std::isfinite(magnitude) && magnitude != 0 && !loses_whole_digits;
}

}  // namespace

bool decode_decimal(std::string_view bytes, int precision, int scale, Int128& unscaled) {
  const std::optional<Numeric> numeric = Numeric::of(bytes);
  if (!numeric || !numeric->is_finite()) return false;
  unscaled = 0;
  if (numeric->count == 0) return true;
  const int shift = numeric->exponent() + scale;
  if (shift <= -4 || 4 * numeric->weight + scale >= precision) return false;
  constexpr int kMaxShortPrecision = 15;  // With the three more digits that a first group may have, it fits 64 bits.
  const UInt128 magnitude = precision <= kMaxShortPrecision ? scaled_magnitude<std::uint64_t>(*numeric, shift)
                                                            : scaled_magnitude<UInt128>(*numeric, shift);
  if (magnitude >= static_cast<UInt128>(core::power_of_ten(precision))) return false;
  unscaled = numeric->sign == Numeric::kNegative ? -static_cast<Int128>(magnitude) : static_cast<Int128>(magnitude);
  return true;
}

bool decode_double(std::string_view bytes, double& value) {
  const std::optional<Numeric> numeric = Numeric::of(bytes);
  if (!numeric) return false;
  if (!numeric->is_finite()) {
    value = numeric->sign == Numeric::kNan ? NAN : numeric->sign == Numeric::kInfinity ? INFINITY : -INFINITY;
    return true;
  }
  value = 0;
  if (numeric->count == 0) return true;
  // Both operands are exact then, so the one operation rounds correctly.
  constexpr int kMaxExactGroups = 3;
  constexpr int kMaxExactPower = 22;
  if (const int exponent = numeric->exponent();
      numeric->count <= kMaxExactGroups && std::abs(exponent) <= kMaxExactPower) {
    const auto digits = static_cast<double>(scaled_magnitude<std::uint64_t>(*numeric, 0));
    const auto power = static_cast<double>(core::power_of_ten(std::abs(exponent)));
    value = exponent < 0 ? digits / power : digits * power;
  } else if (!decode_long_double(*numeric, value)) {
    return false;
  }
  if (numeric->sign == Numeric::kNegative) value = -value;
  return true;
}

}  // namespace tiercel::postgres
