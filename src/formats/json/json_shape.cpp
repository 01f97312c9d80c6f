#include "formats/json/json_shape.h"

#include <algorithm>

namespace tiercel::json {
namespace {

using enum Kind;

constexpr unsigned bits_of(auto... kinds) { return (Shape::bit_of(kinds) | ...); }

struct Candidate {
  TypeId type;
  Kind needed_by;
  unsigned holds;
};

// In order of preference.
constexpr Candidate kCandidates[] = {
    {TypeId::kNull, kNull, 0},
    {TypeId::kBoolean, kBoolean, bits_of(kBoolean)},
    {TypeId::kBigInt, kInteger, bits_of(kInteger, kPreciseInteger)},
    {TypeId::kHugeInt, kHugeInteger, bits_of(kInteger, kPreciseInteger, kRoundHugeInteger, kHugeInteger)},
    {TypeId::kDouble, kFloating, bits_of(kInteger, kRoundHugeInteger, kFloating)},
    {TypeId::kDate, kDate, bits_of(kDate)},
    {TypeId::kTimestamp, kTimestamp, bits_of(kTimestamp)},
    {TypeId::kTimestampTz, kZonedTimestamp, bits_of(kZonedTimestamp)},
    {TypeId::kTime, kTime, bits_of(kTime)},
    {TypeId::kUuid, kUuid, bits_of(kUuid)},
};

Type type_of(const Candidate& candidate, const TimeFormats& formats) {
  return candidate.type == TypeId::kTimestamp && formats.timestamp ? formats.timestamp->parsed_type() : candidate.type;
}

}  // namespace

Shape& Shape::field(std::size_t number, Position position) {
  if (number == fields_.size()) fields_.emplace_back().first_seen_ = position;
  Shape& found = fields_[number];
  found.first_seen_ = std::min(found.first_seen_, position);
  return found;
}

void Shape::observe(const Observation& observation, Token value, std::size_t depth) {
  const Tokens& tokens = observation.tokens;
  const Kind kind = kind_of(tokens, value, observation.formats, !has(kText), observation.arena);
  kinds_ |= bit_of(kind);
  if (kind != kObject || depth == 0) return;
  if (keys_ == nullptr) keys_ = std::make_unique<KeyTable>();
  std::size_t number = KeyTable::kStart;
  tokens.for_each_key(value, [&](Token key, std::string_view spelling) {
    number = keys_->add(tokens, key, spelling, number, observation.arena);
    in_column(keys_->name(number),
              [&] { field(number, {observation.block, key}).observe(observation, key + 2, depth - 1); });
  });
}

void Shape::merge(const Shape& other) {
  kinds_ |= other.kinds_;
  if (keys_ == nullptr && !other.fields_.empty()) keys_ = std::make_unique<KeyTable>();
  for (std::size_t i = 0; i < other.fields_.size(); ++i) {
    field(keys_->add(other.keys_->name(i)), other.fields_[i].first_seen_).merge(other.fields_[i]);
  }
}

void Shape::admit(const Type& type, const TimeFormats& formats) {
  const auto* found = std::ranges::find_if(
      kCandidates, [&](const Candidate& candidate) { return type_of(candidate, formats) == type; });
  kinds_ |= bit_of(found == std::end(kCandidates) ? kText : found->needed_by);
}

Type Shape::type(const TimeFormats& formats) const {
  for (const Candidate& candidate : kCandidates) {
    if ((kinds_ & ~bit_of(kNull) & ~candidate.holds) == 0) return type_of(candidate, formats);
  }
  return TypeId::kVarchar;
}

std::vector<Shape::NamedField> Shape::fields() {
  std::vector<NamedField> named;
  for (Shape& shape : fields_) named.push_back({keys_->name(named.size()), &shape});
  std::ranges::sort(named, {}, [](const NamedField& field) { return field.shape->first_seen_; });
  return named;
}

}  // namespace tiercel::json
