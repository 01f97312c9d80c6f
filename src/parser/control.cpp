// Transaction statements, and those about whole databases.
#include "common/keywords.h"
#include "parser/definition_grammar.h"

namespace tiercel::syntax {
namespace {

using Action = TransactionControl::Action;

void skip_noise_word(Parser& parser) {
  if (!parser.accept("transaction")) parser.accept("work");
}

TransactionControl parse_begin(Parser& parser) {
  skip_noise_word(parser);
  if (parser.is("isolation")) parser.refuse("ISOLATION LEVEL");
  if (parser.accept({"read", "only"})) return {Action::kBeginReadOnly};
  parser.accept({"read", "write"});
  return {Action::kBegin};
}

TransactionControl parse_savepoint_use(Parser& parser, Action action) {
  if (parser.is_name(1)) parser.accept("savepoint");
  return {action, parser.expect_name("a savepoint name").text};
}

std::optional<TransactionControl> accept_transaction_control(Parser& parser) {
  if (parser.accept("begin") || parser.accept("start")) return parse_begin(parser);
  if (parser.accept("commit") || parser.accept("end")) {
    skip_noise_word(parser);
    return TransactionControl{Action::kCommit};
  }
  if (parser.accept("rollback") || parser.accept("abort")) {
    skip_noise_word(parser);
    if (parser.accept("to")) return parse_savepoint_use(parser, Action::kRollbackTo);
    return TransactionControl{Action::kRollback};
  }
  if (parser.accept("release")) return parse_savepoint_use(parser, Action::kRelease);
  if (!parser.accept("savepoint")) return std::nullopt;
  return TransactionControl{Action::kSavepoint, parser.expect_name("a savepoint name").text};
}

std::string parse_database_name(Parser& parser) { return parser.expect_name("a database name").text; }

// [table [(columns)]], after VACUUM or ANALYZE.
std::vector<std::string> parse_maintained_table(Parser& parser) {
  if (!parser.is_name()) return {};
  std::vector<std::string> table = texts_of(parse_path(parser, "a table name"));
  if (parser.is("(")) parse_column_names(parser);
  return table;
}

Checkpoint parse_vacuum(Parser& parser) {
  parser.refuse_any({"full", "freeze", "verbose"});
  if (!parser.accept("analyze")) parser.accept({"(", "analyze", ")"});
  return {.table = parse_maintained_table(parser)};
}

bool parse_switch(Parser& parser) {
  if (parser.accept("false") || parser.accept("0")) return false;
  if (!parser.accept("true")) parser.accept("1");
  return true;
}

std::uint64_t parse_row_count(Parser& parser) {
  const ExpressionPtr count = parse_primary(parser);
  const auto* literal = count->as<Literal>();
  if (!literal || (literal->value.type() != TypeId::kInteger && literal->value.type() != TypeId::kBigInt)) {
    throw Error(ErrorCode::kInvalidArgument, "ROW_GROUP_SIZE must be a whole number").at(count->span);
  }
  return static_cast<std::uint64_t>(literal->value.as_integral());
}

void parse_attach_option(Parser& parser, Attach& attach) {
  if (parser.accept("read_only") || parser.accept("readonly")) {
    attach.read_only = parse_switch(parser);
  } else if (parser.accept("read_write") || parser.accept("readwrite")) {
    attach.read_only = !parse_switch(parser);
  } else if (parser.accept("row_group_size")) {
    attach.row_group_rows = parse_row_count(parser);
  } else if (parser.is_label()) {
    parser.refuse("the ATTACH option " + upper_case(parser.peek().text));
  } else {
    parser.fail("an option");
  }
}

Attach parse_attach(Parser& parser) {
  Attach attach{.or_replace = parser.accept({"or", "replace"})};
  parser.accept("database");
  attach.if_not_exists = !attach.or_replace && parser.accept({"if", "not", "exists"});
  parser.accept("database");
  if (parser.peek().kind != TokenKind::kString) parser.fail("a path in single quotes");
  attach.path = parser.take_string();
  if (parser.accept("as")) attach.name = parse_database_name(parser);
  if (parser.is("(")) parse_parenthesized_list(parser, [&] { parse_attach_option(parser, attach); });
  return attach;
}

Detach parse_detach(Parser& parser) {
  if (parser.is_label(1)) parser.accept("database");
  const bool if_exists = parser.accept({"if", "exists"});
  return {parse_database_name(parser), if_exists};
}

CopyDatabase parse_copy_database(Parser& parser) {
  CopyDatabase copy{parse_database_name(parser)};
  parser.expect("to");
  copy.target = parse_database_name(parser);
  copy.copies_rows = !parser.accept({"(", "schema", ")"});
  copy.copies_definitions = !copy.copies_rows || !parser.accept({"(", "data", ")"});
  return copy;
}

IntegrityCheck parse_integrity_check(Parser& parser) {
  if (!parser.accept("(")) return {};
  IntegrityCheck check{parse_database_name(parser)};
  parser.expect(")");
  return check;
}

}  // namespace

std::optional<Control> accept_control(Parser& parser) {
  if (std::optional<TransactionControl> control = accept_transaction_control(parser)) return std::move(*control);
  if (parser.accept("checkpoint") || parser.accept({"force", "checkpoint"})) {
    return Checkpoint{parser.is_name() ? parse_database_name(parser) : ""};
  }
  if (parser.accept("vacuum")) return parse_vacuum(parser);
  if (parser.accept("analyze") || parser.accept("analyse")) return Analyze{parse_maintained_table(parser)};
  if (parser.accept("optimize")) {
    parser.accept("table");
    return Optimize{texts_of(parse_path(parser, "a table name"))};
  }
  if (parser.accept("attach")) return parse_attach(parser);
  if (parser.accept("detach")) return parse_detach(parser);
  if (parser.accept("use")) return Use{texts_of(parse_path(parser, "a database or schema name"))};
  if (parser.accept({"copy", "from", "database"})) return parse_copy_database(parser);
  if (parser.accept({"pragma", "integrity_check"})) return parse_integrity_check(parser);
  return std::nullopt;
}

}  // namespace tiercel::syntax
