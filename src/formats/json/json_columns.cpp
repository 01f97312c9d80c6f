#include "formats/json/json_columns.h"

#include <algorithm>
#include <cmath>

#include "expression/evaluator.h"
#include "formats/json/json_scalars.h"
#include "formats/source_support.h"
#include "types/text.h"
#include "types/vector_ops.h"

namespace tiercel::json {
namespace {

[[noreturn]] void throw_misfit(const Tokens& tokens, Token value, const Type& type, Arena& arena) {
  check_scalar(tokens, value, arena);
  const std::string shown = Tokens::opens(tokens.lead(value)) ? "a nested value" : excerpt(tokens.text(value), 40);
  throw Flaw(tokens.place(value), Error(ErrorCode::kConversion, "{} cannot hold {}", type.name(), shown));
}

inline bool is_null(const Tokens& tokens, Token value) {
  return value == kNoToken || (tokens.lead(value) == 'n' && tokens.text(value) == "null");
}

// Without white space.
std::string_view json_text(const Tokens& tokens, Token first, Arena& arena) {
  const Token end = tokens.skip_value(first);
  for (Token token = first; token < end; ++token) check_scalar(tokens, token, arena);
  if (end == first + 1) return tokens.text(first);
  char* text = arena.allocate_text(static_cast<std::size_t>(tokens.place(end - 1) + 1 - tokens.place(first)));
  char* out = text;
  for (Token token = first; token < end; ++token) {
    if (!tokens.is_trailing_comma(token)) out = std::ranges::copy(tokens.text(token), out).out;
  }
  return {text, out};
}

class ExactBuilder final : public ColumnBuilder {
 public:
  ExactBuilder(Type type, const TimeFormats& formats, bool nulls_misfits)
      : type_(std::move(type)), formats_(formats), nulls_misfits_(nulls_misfits) {}

  Vector build(const Tokens& tokens, std::span<const Token> values, Arena& arena) override {
    const auto each = [&]<typename T>(T, const auto& parse) { return parse_each<T>(tokens, values, arena, parse); };
    const auto from_literals = [&](auto zero, const auto& parse) {
      return each(zero, [&](Token value, auto& result) { return parse(tokens.text(value), result); });
    };
    const auto from_strings = [&](auto zero, const auto& parse) {
      return each(zero, [&](Token value, auto& result) {
        return tokens.lead(value) == '"' && parse(tokens.string(value, arena), result);
      });
    };
    switch (type_.id()) {
      case TypeId::kNull:
        return each(std::int8_t{}, [](Token, std::int8_t&) { return false; });
      case TypeId::kBoolean:
        return from_literals(std::int8_t{}, [](std::string_view text, std::int8_t& truth) {
          truth = text == "true" ? 1 : 0;
          return truth != 0 || text == "false";
        });
      case TypeId::kBigInt:
        return from_literals(std::int64_t{}, parse_bigint);
      case TypeId::kHugeInt:
        return from_literals(Int128{}, parse_hugeint);
      case TypeId::kDouble:
        return from_literals(double{}, parse_floating);
      case TypeId::kDate:
        return from_strings(std::int32_t{}, [&](std::string_view text, std::int32_t& days) {
          return parse_date(formats_, text, days);
        });
      case TypeId::kTime:
        return from_strings(std::int64_t{}, parse_time_of_day);
      case TypeId::kUuid:
        return from_strings(Int128{}, parse_hyphenated_uuid);
      case TypeId::kVarchar:
      case TypeId::kJson:
        return each(StringRef{}, [&, unquotes = type_ == TypeId::kVarchar](Token value, StringRef& result) {
          const std::string_view text =
              unquotes && tokens.lead(value) == '"' ? tokens.string(value, arena) : json_text(tokens, value, arena);
          result = StringRef::from_padded(text.data(), text.size());
          return true;
        });
      default:
        const auto parse =
            type_ == TypeId::kTimestampTz && !formats_.timestamp ? parse_zoned_timestamp : parse_timestamp;
        return from_strings(std::int64_t{},
                            [&](std::string_view text, std::int64_t& ticks) { return parse(formats_, text, ticks); });
    }
  }

 private:
  template <typename T>
  Vector parse_each(const Tokens& tokens, std::span<const Token> values, Arena& arena, const auto& parse) const {
    T* results = arena.allocate<T>(values.size());
    auto* validity = arena.allocate<std::uint64_t>(mask_words(values.size()));
    fill_mask(validity, values.size());
    bool has_null = false;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (!is_null(tokens, values[row])) {
        if (parse(values[row], results[row])) [[likely]]
          continue;
        if (!nulls_misfits_) throw_misfit(tokens, values[row], type_, arena);
      }
      results[row] = T{};
      clear_bit(validity, row);
      has_null = true;
    }
    return flat_vector(results, has_null ? validity : nullptr);
  }

  Type type_;
  const TimeFormats& formats_;
  bool nulls_misfits_;
};

// What the values are read as before they are cast.
Type uncast_type(const Type& type, const TimeFormats& formats) {
  if (type.is_timestamp() && formats.timestamp) return formats.timestamp->parsed_type();
  return (type == TypeId::kDate && formats.date) || type == TypeId::kJson ? type : TypeId::kVarchar;
}

// A cast would round it.
bool has_fraction(std::string_view text) {
  double number = 0;
  return std::ranges::any_of(text, [](char c) { return c == '.' || (c | 0x20) == 'e'; }) &&
         parse_double(text, number) && number != std::trunc(number);
}

// By a cast that succeeds.
bool is_misread(std::string_view text, const Type& type) {
  if (type.is_integer()) return has_fraction(text);
  return (type == TypeId::kDate || type.is_timestamp()) && starts_with_short_year(text);
}

class CastingBuilder final : public ColumnBuilder {
 public:
  CastingBuilder(const Type& type, const Options& options, MemoryPool& memory)
      : type_(type),
        ignores_errors_(options.ignores_errors),
        uncast_(uncast_type(type, options.times), options.times, options.ignores_errors),
        input_(columns_.add("value", uncast_type(type, options.times))),
        cast_({make_try_cast(columns_.reference(input_), type)}, {input_}, {columns_, memory, optimizations_}) {}

  Vector build(const Tokens& tokens, std::span<const Token> values, Arena& arena) override {
    const Vector uncast = uncast_.build(tokens, values, arena);
    Batch cast;
    cast_.evaluate({{uncast}, values.size()}, cast, arena);
    Vector result = flatten(cast.columns[0], values.size(), arena);
    auto* validity = arena.allocate<std::uint64_t>(mask_words(values.size()));
    fill_mask(validity, values.size());
    intersect_mask(validity, result.validity, values.size());
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (!uncast.is_valid(row)) continue;
      if (result.is_valid(row) &&
          !(uncast.lane == Lane::kString && is_misread(uncast.values<StringRef>()[row].view(), type_)))
        continue;
      if (!ignores_errors_) throw_misfit(tokens, values[row], type_, arena);
      clear_bit(validity, row);
      result.validity = validity;
    }
    return result;
  }

 private:
  Type type_;
  bool ignores_errors_;
  ExactBuilder uncast_;
  ColumnTable columns_;
  Optimizations optimizations_;
  ColumnId input_;
  Evaluator cast_;
};

}  // namespace

std::unique_ptr<ColumnBuilder> make_exact_builder(const Type& type, const TimeFormats& formats) {
  return std::make_unique<ExactBuilder>(type, formats, false);
}

std::unique_ptr<ColumnBuilder> make_casting_builder(const Type& type, const Options& options, MemoryPool& memory) {
  if (type.is_nested()) throw Error(ErrorCode::kUnsupported, "reading {} from JSON is not supported", type.name());
  return std::make_unique<CastingBuilder>(type, options, memory);
}

}  // namespace tiercel::json
