#include "binder/copy.h"

#include <unordered_set>

#include "binder/changes.h"
#include "binder/expression_binder.h"
#include "binder/names.h"
#include "binder/query.h"
#include "common/home_folder.h"
#include "common/output_file.h"
#include "formats/copy/copy_target.h"
#include "formats/many_files.h"
#include "formats/option_values.h"
#include "formats/type_widening.h"

namespace tiercel::binding {
namespace {

struct CopiedFile {
  std::string path;
  const FileFormat* format = nullptr;
  std::vector<NamedArgument> options;  // Without FORMAT.
};

Value value_of(const syntax::CopyOption& option, StatementState& statement) {
  std::vector<Value> values;
  for (const syntax::ExpressionPtr& value : option.values) {
    values.push_back(evaluate_option(*value, {&statement}, "an option of COPY"));
  }
  if (!option.is_list) return values.empty() ? Value::boolean(true) : values.front();
  for (Value& value : values)
    value = value.is_null() ? Value::null(TypeId::kVarchar) : Value::varchar(value.to_string());
  return Value::nested(Type::list(TypeId::kVarchar), values);
}

const FileFormat& named_format(const NamedArgument& option, SourceSpan span) {
  if (const FileFormat* format = find_file_format(option_text(option))) return *format;
  std::vector<std::string> names;
  for (const FileFormat& format : file_formats()) names.emplace_back(format.name);
  throw Error(ErrorCode::kUnsupported, "COPY does not support the format \"{}\"", option_text(option))
      .at(span)
      .suggest(closest_name(option_text(option), names));
}

CopiedFile evaluate_file(const syntax::CopyFile& file, StatementState& statement) {
  require_external_access(statement.context, "COPY");
  const Value path = evaluate_option(*file.path, {&statement}, "the path of COPY");
  if (path.is_null() || path.type() != TypeId::kVarchar || path.as_string().empty()) {
    throw Error(ErrorCode::kInvalidArgument, "COPY takes the path of a file as text, not {}", path.to_sql())
        .at(file.path->span);
  }
  CopiedFile copied{expand_home(path.as_string()), find_file_format(extension_of(path.as_string()))};
  if (copied.format == nullptr) copied.format = find_file_format("csv");
  std::unordered_set<std::string_view> seen;
  for (const syntax::CopyOption& given : file.options) {
    if (!seen.insert(given.name.text).second) {
      throw Error(ErrorCode::kSyntax, "the option \"{}\" is given twice", given.name.text).at(given.name.span);
    }
    NamedArgument option{given.name.text, value_of(given, statement)};
    if (option.name == "format") {
      copied.format = &named_format(option, given.name.span);
    } else {
      copied.options.push_back(std::move(option));
    }
  }
  return copied;
}

}  // namespace

void require_external_access(const BindContext& context, std::string_view subject) {
  if (context.enable_external_access) return;
  throw Error(ErrorCode::kPermission, "{} cannot reach files, because enable_external_access is off", subject);
}

BoundChange bind_statement(const syntax::CopyFrom& copy, StatementState& statement) {
  const BindContext& context = statement.context;
  CopiedFile file = evaluate_file(copy.file, statement);
  const Located target = find_target_table(copy.table, context);
  Schema wanted;
  for (const std::size_t column : choose_columns(copy.columns, *target.entry)) {
    wanted.push_back({target.entry->table.columns[column].name, target.entry->table.columns[column].type});
  }
  const TableFunctionCall call{{Value::varchar(file.path)}, std::move(file.options)};
  const auto open = [&] { return open_files(file.format->name, call, context.source_context(), &wanted); };
  const std::shared_ptr<const TableSource> source = context.guesses ? context.guesses->watch(open) : open();
  if (source->schema().size() != wanted.size()) {
    throw Error(ErrorCode::kInvalidArgument, "\"{}\" has {} columns, but COPY is to fill {} of \"{}\"",
                shown_path(file.path), source->schema().size(), wanted.size(), target.entry->name)
        .hint("name the columns to fill: COPY t (a, b) FROM ...");
  }
  return bind_insertion(target, copy.columns, make_scan(shown_path(file.path), source, statement.columns), statement);
}

BoundCopy bind_statement(const syntax::CopyTo& copy, StatementState& statement) {
  const CopiedFile file = evaluate_file(copy.file, statement);
  // What has gone down a pipe, or to a server, cannot be taken back.
  if (is_url(file.path) || is_output_stream(file.path)) statement.require_settled_types();
  Relation rows = bind_query(*copy.query, {&statement});
  make_names_unique(rows.names);
  Schema schema;
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    schema.push_back({rows.names[i], statement.columns[rows.columns[i]].type});
  }
  auto target = std::make_shared<const CopyTarget>(
      make_copy_target(file.path, *file.format, std::move(schema), file.options, statement.context.memory));
  return {finish_plan(std::move(rows), statement), std::move(target)};
}

}  // namespace tiercel::binding
