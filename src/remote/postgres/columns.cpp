#include "remote/postgres/columns.h"

#include <fmt/core.h>

#include <algorithm>

namespace tiercel::postgres {
namespace {

// The ids of built-in types never change.
using BinaryType = std::pair<std::uint32_t, TypeId>;
constexpr BinaryType kBinaryTypes[] = {
    {16, TypeId::kBoolean},     {17, TypeId::kBlob},          {20, TypeId::kBigInt},     {21, TypeId::kSmallInt},
    {23, TypeId::kInteger},     {25, TypeId::kVarchar},       {26, TypeId::kUInteger},   {700, TypeId::kFloat},
    {701, TypeId::kDouble},     {1043, TypeId::kVarchar},     {1082, TypeId::kDate},     {1083, TypeId::kTime},
    {1114, TypeId::kTimestamp}, {1184, TypeId::kTimestampTz}, {1186, TypeId::kInterval}, {2950, TypeId::kUuid}};
constexpr std::uint32_t kPaddedText = 1042;
constexpr std::uint32_t kNumeric = 1700;

// The scale has 11 bits with a sign, and may exceed the precision.
Type numeric_type(int modifier) {
  constexpr int kBias = 4;
  if (modifier < kBias) return TypeId::kDouble;
  const int precision = (modifier - kBias) >> 16;
  const int scale = (((modifier - kBias) & 0x7ff) ^ 0x400) - 0x400;
  const int digits = std::max({precision, precision - scale, scale, 1});
  return digits <= kMaxDecimalPrecision ? Type::decimal(digits, std::max(scale, 0)) : Type(TypeId::kDouble);
}

}  // namespace

Column map_column(const ResultColumn& described, const std::string& reference) {
  const auto* binary = std::ranges::find(kBinaryTypes, described.type_id, &BinaryType::first);
  if (binary != std::end(kBinaryTypes)) return {{described.name, binary->second}, reference};
  if (described.type_id == kNumeric) return {{described.name, numeric_type(described.type_modifier)}, reference, true};
  const Field text{described.name, TypeId::kVarchar};
  // The cast drops the padding, which PostgreSQL's comparisons overlook too.
  if (described.type_id == kPaddedText) return {text, reference + "::text"};
  // A cast need not give what the type prints, and IS NULL would look inside a composite.
  return {text,
          fmt::format("(CASE pg_catalog.num_nulls({0}) WHEN 0 THEN pg_catalog.format('%s', {0}) END)", reference)};
}

}  // namespace tiercel::postgres
