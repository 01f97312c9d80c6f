#include "parser/sql_text.h"

#include <algorithm>
#include <span>
#include <utility>

#include "common/ascii.h"
#include "common/keywords.h"
#include "common/system.h"

namespace tiercel::syntax {
namespace {

using Arguments = std::span<const ExpressionPtr>;

// As DuckDB spells the function in the name of a result's column.
std::string function_text(const Call& call) {
  const std::string& name = call.name.text;
  if (name == "coalesce" || name == "ifnull") return "COALESCE";
  if (name == "grouping" || name == "grouping_id") return "GROUPING";
  if (name == "try") return "TRY";
  if (call.over && name == "count_star") return "count";
  if (call.over && (name == "first" || name == "last")) return name + "_value";
  return call.over && name == "mode" ? name : name_to_sql(name);
}

class Writer {
 public:
  template <typename... Pieces>
  void write(const Pieces&... pieces) {
    (put(pieces), ...);
  }
  std::string take() { return std::move(text_); }

 private:
  template <typename Items>
  void put_list(const Items& items, std::string_view separator = ", ") {
    std::string_view before;
    for (const auto& item : items) write(std::exchange(before, separator), item);
  }
  template <typename Items>
  void put_parenthesized(std::string_view before, const Items& items) {
    if (items.empty()) return;
    write(before, "(");
    put_list(items);
    put(")");
  }
  template <typename Node>
  void put_clause(std::string_view keyword, const std::unique_ptr<Node>& node) {
    if (node) write(keyword, node);
  }
  template <typename Node>
  void put(const std::unique_ptr<Node>& node) {
    put(*node);
  }

  void put(std::string_view text) { text_ += text; }
  void put(const Name& name) { put(name_to_sql(name.text)); }
  void put(const Path& path) { put_list(path.parts, "."); }

  void put(const Expression& expression) {
    check_stack_space();
    std::visit([&](const auto& node) { put_node(node, expression.arguments); }, expression.node);
  }
  void put_node(const ColumnName& column, Arguments) { put(column.path); }
  void put_node(const ColumnPosition& position, Arguments) { write("#", std::to_string(position.number)); }
  void put_node(const Parameter& parameter, Arguments) { write("$", parameter.name); }
  void put_node(const Default&, Arguments) { put("DEFAULT"); }
  void put_node(const And&, Arguments arguments) { put_infix(" AND ", arguments); }
  void put_node(const Or&, Arguments arguments) { put_infix(" OR ", arguments); }
  void put_node(const Not&, Arguments arguments) { write("(NOT ", arguments[0], ")"); }
  void put_node(const IsNull& test, Arguments arguments) {
    write("(", arguments[0], test.negated ? " IS NOT NULL)" : " IS NULL)");
  }
  void put_node(const Between&, Arguments arguments) {
    write("(", arguments[0], " BETWEEN ", arguments[1], " AND ", arguments[2], ")");
  }
  void put_node(const FieldAccess& access, Arguments arguments) { write("(", arguments[0], ").", access.field); }
  void put_node(const Lambda& lambda, Arguments arguments) {
    put("(lambda ");
    put_list(lambda.parameters);
    write(": ", arguments[0], ")");
  }
  void put_node(const Cast& cast, Arguments arguments) {
    write(cast.is_try ? "TRY_CAST(" : "CAST(", arguments[0], " AS ", cast.target.text, ")");
  }
  void put_infix(std::string_view separator, Arguments arguments) {
    put("(");
    put_list(arguments, separator);
    put(")");
  }

  void put(const Star::Replacement& replacement) { write(replacement.expression, " AS ", replacement.column); }
  void put(const Star::Rename& rename) { write(rename.column, " AS ", rename.name); }
  void put_node(const Star& star, Arguments) {
    write(star.table, star.table.parts.empty() ? "*" : ".*");
    put_parenthesized(" EXCLUDE ", star.excluded);
    put_parenthesized(" REPLACE ", star.replaced);
    put_parenthesized(" RENAME ", star.renamed);
  }

  void put_node(const Literal& literal, Arguments) {
    const Value& value = literal.value;
    if (value.type() == TypeId::kVarchar) return put(in_quotes(value.as_string(), '\''));
    if (value.type() != TypeId::kBlob)
      return put(literal.number_text.empty() ? value.to_string() : literal.number_text);
    put("X'");
    for (const char byte : value.as_string()) put(fmt::format("{:02x}", static_cast<unsigned char>(byte)));
    put("'");
  }

  void put_node(const Operator& operation, Arguments arguments) {
    if (operation.symbol.starts_with('[')) {
      auto next = arguments.begin();
      write(*next++);
      for (const char& c : operation.symbol) c == '?' ? write(*next++) : write(std::string_view(&c, 1));
      return;
    }
    if (arguments.size() == 1) return write("(", operation.symbol, "(", arguments[0], "))");
    write("(", arguments[0], " ", operation.symbol, " ", arguments[1], ")");
  }

  void put_node(const Call& call, Arguments arguments) {
    if (call.chained) write(arguments[0], ".");
    put(function_text(call));
    put(call.distinct ? "(DISTINCT " : "(");
    for (std::size_t first = call.chained ? 1 : 0, i = first; i < arguments.size(); ++i) {
      if (i != first) put(", ");
      if (!call.argument_names.empty() && !call.argument_names[i].empty())
        write(name_to_sql(call.argument_names[i]), " := ");
      put(arguments[i]);
    }
    if (!call.order_by.empty()) put(" ORDER BY ");
    put_list(call.order_by);
    put(call.ignore_nulls ? " IGNORE NULLS)" : ")");
    if (call.filter) write(" FILTER (WHERE ", call.filter, ")");
    if (call.over) write(" OVER (", *call.over, ")");
  }

  // A named window is spelt out at each use, which can make the text of nested queries grow exponentially.
  void put(const Window& window) {
    if (text_.size() > kMaxRepeatedBytes && !window.base_name.text.empty()) return put("...");
    std::string_view space;
    if (!window.partition_keys().empty()) write(std::exchange(space, " "), "PARTITION BY ");
    put_list(window.partition_keys());
    if (!window.order_keys().empty()) write(std::exchange(space, " "), "ORDER BY ");
    put_list(window.order_keys());
    const Frame* frame = window.frame_clause();
    if (!frame || frame->shape == FrameShape{}) return;
    const auto text = [](const ExpressionPtr& offset) { return offset ? to_sql(*offset) : ""; };
    write(space, to_sql(frame->shape, text(frame->start_offset), text(frame->end_offset)));
  }

  void put_node(const InList&, Arguments arguments) {
    write("(", arguments[0]);
    put_parenthesized(" IN ", arguments.subspan(1));
    put(")");
  }

  void put_node(const Case& form, Arguments arguments) {
    put("CASE ");
    for (std::size_t i = form.has_operand ? 1 : 0; i + 1 < arguments.size(); i += 2) {
      put(" WHEN (");
      form.has_operand ? write("(", arguments[0], " = ", arguments[i], ")") : put(arguments[i]);
      write(") THEN (", arguments[i + 1], ")");
      // Repeating the operand makes the text of nested cases grow exponentially.
      if (text_.size() > kMaxRepeatedBytes && form.has_operand) return put(" ... END");
    }
    write(" ELSE ", arguments.back(), " END");
  }

  void put_node(const Subquery& subquery, Arguments arguments) {
    if (subquery.kind == Subquery::Kind::kAny) {
      return write("(", arguments[0], " ", subquery.comparison, " ANY(", subquery.query, "))");
    }
    write(subquery.kind == Subquery::Kind::kExists  ? "EXISTS("
          : subquery.kind == Subquery::Kind::kArray ? "ARRAY("
                                                    : "(",
          subquery.query, ")");
  }

  void put(const Table& table) {
    check_stack_space();
    std::visit([&](const auto& node) { put(node); }, table.node);
    if (!table.alias.text.empty()) write(" AS ", table.alias);
    put_parenthesized("", table.column_aliases);
    put_sample(" TABLESAMPLE ", table.sample);
  }
  void put_sample(std::string_view words, const std::optional<Sample>& sample) {
    if (!sample) return;
    text_ += fmt::format("{}{}({} {})", words, sample->is_exact ? "Reservoir" : "Bernoulli", sample->amount,
                         sample->is_percentage ? "PERCENT" : "ROWS");
    if (sample->seed) text_ += fmt::format(" REPEATABLE ({})", *sample->seed);
  }
  void put(const TableName& table) { put(table.path); }
  void put(const TableQuery& table) {
    write(table.described ? "(DESCRIBE " : table.summarized ? "(SUMMARIZE " : "(", table.query, ")");
  }
  void put(const TableGroup& group) { put(group.table); }
  void put(const TableCall::Argument& argument) {
    if (!argument.name.text.empty()) write(argument.name, " := ");
    put(argument.value);
  }
  void put(const TableCall& call) {
    write(call.name, "(");
    put_list(call.arguments);
    put(call.with_ordinality ? ") WITH ORDINALITY" : ")");
  }
  void put(const Join& join) {
    static constexpr std::string_view kWords[] = {"CROSS", "INNER", "LEFT", "RIGHT",
                                                  "FULL",  "SEMI",  "ANTI", "POSITIONAL"};
    write("(", join.left, join.natural ? " NATURAL " : " ", join.as_of ? "ASOF " : "",
          kWords[static_cast<int>(join.kind)], " JOIN ", join.right);
    if (join.condition) write(" ON (", join.condition, ")");
    put_parenthesized(" USING ", join.using_columns);
    put(")");
  }

  void put(const Query& query) {
    check_stack_space();
    if (!query.with.empty()) {
      const auto is_recursive = [](const std::unique_ptr<CommonTable>& table) { return table->is_recursive; };
      put(std::ranges::any_of(query.with, is_recursive) ? "WITH RECURSIVE " : "WITH ");
      put_list(query.with);
      put(" ");
    }
    std::visit([&](const auto& body) { put(body); }, query.body);
    if (!query.order_by.empty()) put(" ORDER BY ");
    put_list(query.order_by);
    put_clause(" LIMIT ", query.limit);
    if (query.limit_is_percentage) put(" PERCENT");
    put_clause(" OFFSET ", query.offset);
  }
  void put(const CommonTable& table) {
    put(table.name);
    put_parenthesized(" ", table.column_names);
    write(" AS (", table.query, ")");
  }
  void put(const OrderKey& key) {
    key.expression ? put(key.expression) : put("COLUMNS(*)");
    if (key.descending) put(" DESC");
    if (key.nulls_first) put(*key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
  }
  void put(const SelectItem& item) {
    put(item.expression);
    if (!item.alias.text.empty()) write(" AS ", item.alias);
  }
  void put_grouping_sets(const Select& select) {
    put(" GROUP BY ");
    if (select.grouping_sets.size() == 1) return select.group_by.empty() ? put("()") : put_list(select.group_by);
    for (const std::vector<std::size_t>& set : select.grouping_sets) {
      put(&set == select.grouping_sets.data() ? "GROUPING SETS ((" : "), (");
      for (const std::size_t& key : set) write(&key == set.data() ? "" : ", ", select.group_by[key]);
      if (text_.size() > kMaxRepeatedBytes)
        throw Error(ErrorCode::kLimitExceeded, "the grouping sets are too long to write out");
    }
    put("))");
  }
  void put(const Select& select) {
    put(select.distinct ? "SELECT DISTINCT " : "SELECT ");
    if (!select.distinct_on.empty()) write("ON ", select.distinct_on, " ");
    put_list(select.items);
    if (!select.from.empty()) put(" FROM ");
    put_list(select.from, " , ");
    put_clause(" WHERE ", select.where);
    if (select.group_by_all) put(" GROUP BY ALL");
    if (!select.grouping_sets.empty()) put_grouping_sets(select);
    put_clause(" HAVING ", select.having);
    put_clause(" QUALIFY ", select.qualify);
    put_sample(" USING SAMPLE ", select.sample);
  }
  void put(const ExpressionList& row) { put_parenthesized("", row); }
  void put(const ValuesList& values) {
    put("SELECT * FROM (VALUES ");
    put_list(values.rows);
    put(") AS valueslist");
  }
  void put(const SetOperation& operation) {
    static constexpr std::string_view kWords[] = {"UNION", "INTERSECT", "EXCEPT"};
    put("(");
    put_list(operation.operands, fmt::format(") {}{}{} (", kWords[static_cast<int>(operation.kind)],
                                             operation.all ? " ALL" : "", operation.by_name ? " BY NAME" : ""));
    put(")");
  }
  void put(const NestedQuery& nested) { write("(", nested.query, ")"); }

  static constexpr std::size_t kMaxRepeatedBytes = 1 << 20;
  std::string text_;
};

template <typename Node>
std::string text_of(const Node& node) {
  Writer writer;
  writer.write(node);
  return writer.take();
}

}  // namespace

std::string to_sql(const Expression& expression) { return text_of(expression); }
std::string to_sql(const Path& path) { return text_of(path); }

}  // namespace tiercel::syntax
