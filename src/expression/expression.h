// Bound expressions: typed, immutable trees that plans share freely. Columns are named by id, never by position.
//
// Evaluation rules, which every backend and rewrite keeps:
// 1. A row that is NULL in an argument of a NULL-propagating function, or that was filtered out, never fails.
// 2. CASE and COALESCE never fail in a branch that the row does not take. An operand of AND or OR never fails on a row
//    that the operands before it have decided.
// 3. A function that fails on a dictionary entry fails the query only if a live row uses that entry.
// 4. A volatile function runs once for each row.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "common/function_ref.h"
#include "types/value.h"

namespace tiercel {

// Unique within a statement. See ColumnTable.
enum class ColumnId : std::uint32_t {};

// The first six are NULL if either side is.
enum class Comparison : std::uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kNotDistinct,
  kDistinct,
};
// a OP b is b mirror(OP) a, and NOT (a OP b) is a negate(OP) b.
Comparison mirror(Comparison comparison);
Comparison negate(Comparison comparison);

enum class ExpressionKind : std::uint8_t {
  kColumn,
  kConstant,
  kCall,     // function(arguments...). Arithmetic and LIKE are calls: "+", "-", "*", "/", "//", "%", "like", "ilike".
  kCast,     // arguments[0] to `type`.
  kTryCast,  // The same, with NULL in place of an error.
  kCompare,  // Two arguments of one type.
  kIn,       // arguments[0] IN (arguments[1]...), all of one type.
  kIsNull,   // IS NOT NULL is kNot over this.
  kNot,
  kAnd,  // Two or more arguments.
  kOr,
  kCase,  // when, then, when, then, ..., else.
  kCoalesce,
};

struct ScalarFunction;  // One overload in the registry.
class FunctionRegistry;
struct Expression;
using ExprPtr = std::shared_ptr<const Expression>;
using ExprList = std::vector<ExprPtr>;

// The function that a call such as list_transform() applies. It is closed, so no rewrite need look inside: its body
// numbers its own columns from 0, first the parameters and then the call's arguments after those that it works on.
struct Lambda {
  Schema columns;
  std::size_t parameter_count = 0;
  ExprPtr body;
};

struct Expression {
  ExpressionKind kind = ExpressionKind::kConstant;
  Type type;
  ExprList arguments;
  ColumnId column{};                           // kColumn
  Value value;                                 // kConstant
  bool is_literal = false;                     // kConstant: as typed in the SQL, so it adapts to the other operand.
  Comparison comparison = Comparison::kEqual;  // kCompare
  const ScalarFunction* function = nullptr;    // kCall
  std::shared_ptr<const Lambda> lambda = {};   // kCall
};

// The builders apply DuckDB's typing rules: they choose overloads and insert implicit casts. Where types do not fit
// they throw an Error without a position.
ExprPtr make_column(ColumnId column, Type type);
ExprPtr make_constant(Value value);
ExprPtr make_literal(Value value);
ExprPtr make_call(const FunctionRegistry& functions, std::string_view name, ExprList arguments,
                  const std::vector<std::string>& argument_names = {});
// An explicit cast. It returns the argument if that has the type already.
ExprPtr make_cast(ExprPtr argument, Type type);
ExprPtr make_try_cast(ExprPtr argument, Type type);
ExprPtr make_compare(Comparison comparison, ExprPtr left, ExprPtr right);
ExprPtr make_in(ExprPtr needle, ExprList list);
ExprPtr make_is_null(ExprPtr argument);
ExprPtr make_not(ExprPtr argument);
// Both flatten nested operands of their kind, and take any number: none gives TRUE or FALSE, and one gives itself.
ExprPtr make_and(ExprList operands);
ExprPtr make_or(ExprList operands);
ExprPtr make_case(ExprList whens_thens_and_else);
ExprPtr make_coalesce(ExprList arguments);
// The same node over other arguments of the same types.
ExprPtr with_arguments(const Expression& expression, ExprList arguments);

// The type that holds all of the expressions, as for CASE, VALUES and UNION; and the type in which two are compared.
Type common_type(const ExprList& expressions);
Type comparison_type(const ExprPtr& left, const ExprPtr& right);

const FunctionRegistry& builtin_functions();
// The canonical name of a kCall's function, and "" for another kind.
std::string_view function_name(const Expression& expression);

// Structural equality. A volatile expression equals nothing but the same node.
bool same_expression(const Expression& a, const Expression& b);
std::uint64_t hash_expression(const Expression& expression);
bool is_volatile(const Expression& expression);
// A NULL in any argument makes this node NULL.
bool propagates_null(const Expression& expression);

void for_each_column(const Expression& expression, FunctionRef<void(ColumnId)> visit);
// Rebuilds the tree from the leaves up. `rewrite` gets each node with its arguments done, and may return it as it is.
ExprPtr transform(const ExprPtr& expression, FunctionRef<ExprPtr(const ExprPtr&)> rewrite);

// As SQL, for plans and messages.
std::string to_sql(const Expression& expression, FunctionRef<std::string(ColumnId)> column_name);

}  // namespace tiercel
