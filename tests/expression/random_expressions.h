// Seeded random columns, rich in edge values, and random well-typed expressions over them.
#pragma once

#include <cmath>
#include <limits>

#include "expression/column_table.h"
#include "types/core/date_arithmetic.h"
#include "types/core/hash.h"

namespace tiercel {

class RandomExpressions {
 public:
  explicit RandomExpressions(std::uint64_t seed) : state_(core::hash_word(seed)) {}

  std::size_t below(std::size_t limit) { return core::hash_word(++state_) % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  Type number_type() {
    using enum TypeId;
    return pick<Type>({kTinyInt, kSmallInt, kInteger, kBigInt, kHugeInt, kUTinyInt, kUBigInt, Type::decimal(4, 1),
                       Type::decimal(15, 2), Type::decimal(38, 4), kFloat, kDouble});
  }

  // An integral value has at most `bits` bits.
  Value value(const Type& type, std::size_t bits) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    if (type.is_floating())
      return Value::floating(type, pick({0.0, -0.0, 1.0, -2.5, 0.125, 1e10, kInfinity, std::nan("")}));
    if (type.is_string()) {
      return Value::varchar(pick({"", "a", "ab", "abcd", "abcde", "Éa", "12", "-7.5", "a%", "%b_",
                                  "abcd and a long tail", "abcd and a long tale"}));
    }
    const std::uint64_t word = core::hash_word(++state_);
    const auto noise = static_cast<Int128>(UInt128{word} << 64 | core::hash_word(word));
    const Int128 number = (one_in(8) ? pick({kInt128Min, kInt128Max}) : noise) >> (128 - bits);
    return Value::integral(type, std::clamp(number, type.range().min, type.range().max));
  }

  void add_column(ExprPtr column) { columns_.push_back(std::move(column)); }

  // These throw where the random types do not fit.
  ExprPtr any(int depth) {
    return (this->*pick({&RandomExpressions::number, &RandomExpressions::number, &RandomExpressions::condition,
                         &RandomExpressions::text, &RandomExpressions::timestamp}))(depth);
  }

  ExprPtr condition(int depth) {
    const Maker maker = pick({&RandomExpressions::number, &RandomExpressions::text, &RandomExpressions::date});
    switch (depth <= 0 ? 0 : below(8)) {
      case 0:
      case 1:
        return make_compare(static_cast<Comparison>(below(8)), (this->*maker)(depth - 1), (this->*maker)(0));
      case 2:
        return make_and({condition(depth - 1), condition(depth - 1), condition(0)});
      case 3:
        return make_or({condition(depth - 1), condition(depth - 1)});
      case 4:
        return make_not(condition(depth - 1));
      case 5:
        return make_is_null(any(depth - 1));
      case 6:
        return in_list((this->*maker)(depth - 1));
      default:
        return call(pick({"like", "ilike", "contains", "prefix", "suffix"}), {text(depth - 1), text(0)});
    }
  }

 private:
  using Maker = ExprPtr (RandomExpressions::*)(int);

  static ExprPtr call(std::string_view name, ExprList arguments) {
    return make_call(builtin_functions(), name, std::move(arguments));
  }

  ExprPtr constant(const Type& type) {
    return make_constant(one_in(12) ? Value::null(type) : value(type, 1 + below(9)));
  }

  ExprPtr leaf(const Type& type) {
    ExprList fitting;
    for (const ExprPtr& column : columns_) {
      if (column->type == type || (column->type.is_numeric() && type.is_numeric())) fitting.push_back(column);
    }
    return one_in(4) ? constant(type) : fitting[below(fitting.size())];
  }

  ExprPtr in_list(const ExprPtr& needle) {
    ExprList items(pick<std::size_t>({1, 3, 6, 30}));
    const std::size_t bits = pick({3, 8, 40});
    for (ExprPtr& item : items) item = make_constant(value(needle->type, one_in(2) ? bits : 4));
    if (one_in(3)) items.push_back(leaf(needle->type));
    return make_in(needle, std::move(items));
  }

  ExprPtr choice(Maker maker, int depth) {
    const ExprPtr first = (this->*maker)(depth - 1);
    const ExprPtr second = (this->*maker)(depth - 1);
    if (one_in(4)) return call(pick({"greatest", "least"}), {first, second});
    if (one_in(3)) return make_coalesce({first, second});
    return make_case({condition(depth - 1), first, make_is_null(second), first, second});
  }

  ExprPtr number(int depth) {
    switch (depth <= 0 ? 0 : below(10)) {
      case 0:
        return leaf(number_type());
      case 1:
        return choice(&RandomExpressions::number, depth);
      case 2:
        return (one_in(2) ? make_cast : make_try_cast)(any(depth - 1), number_type());
      case 3:
        return call(pick({"-", "abs", "sign", "round", "floor"}), {number(depth - 1)});
      case 4:
        return call(pick({"year", "quarter", "month", "day", "week", "century"}), {date(depth - 1)});
      case 5:
        return call("length", {text(depth - 1)});
      case 6:
        return call(pick({"/", "//", "%", "&"}), {number(depth - 1), number(0)});
      default:
        return call(pick({"+", "-", "*"}), {number(depth - 1), number(depth - 1)});
    }
  }

  ExprPtr timestamp(int depth) {
    const ExprPtr interval = make_constant(Value::interval({pick({0, 1, -13}), pick({0, 40}), pick({0L, -1L})}));
    const ExprPtr moved = call(pick({"+", "-"}), {date(depth - 1), interval});
    if (one_in(2)) return moved;
    return call("date_trunc", {make_constant(Value::varchar(pick({"decade", "month", "week", "hour"}))), moved});
  }

  ExprPtr date(int depth) {
    if (depth <= 0 || one_in(3)) return leaf(TypeId::kDate);
    if (one_in(2)) return make_cast(timestamp(depth), TypeId::kDate);
    return call(pick({"+", "-"}), {date(depth - 1), make_try_cast(number(0), TypeId::kInteger)});
  }

  ExprPtr text(int depth) {
    const auto small = [&] { return make_constant(Value::bigint(pick({1, 1, 2, 4, 0, -2}))); };
    switch (depth <= 0 ? 0 : below(6)) {
      case 0:
        return leaf(TypeId::kVarchar);
      case 1:
        return choice(&RandomExpressions::text, depth);
      case 2:
        return call("substring", {text(depth - 1), small(), small()});
      case 3:
        return call(pick({"||", "concat"}), {text(depth - 1), any(0)});
      case 4:
        return call("upper", {text(depth - 1)});
      default:
        return make_cast(number(depth - 1), TypeId::kVarchar);
    }
  }

  std::uint64_t state_;
  ExprList columns_;
};

}  // namespace tiercel
