#include "binder/definitions/stored_sql.h"

#include <algorithm>
#include <set>

#include "binder/expression_binder.h"
#include "binder/names.h"
#include "binder/session_functions.h"
#include "common/ascii.h"
#include "parser/sql_text.h"

namespace tiercel::binding {
namespace {

struct Edit {
  SourceSpan span;
  std::string text;
};

std::string rewrite(std::string_view sql, FunctionRef<std::optional<Edit>(const syntax::Expression&)> edit_of) {
  std::vector<Edit> edits;
  contains_node(*syntax::parse_expression_text(sql), [&](const syntax::Expression& node) {
    if (std::optional<Edit> edit = edit_of(node)) edits.push_back(std::move(*edit));
    return false;
  });
  std::ranges::sort(edits, {}, [](const Edit& edit) { return edit.span.begin; });
  std::string text;
  std::size_t copied = 0;
  for (const Edit& edit : edits) {
    text.append(sql.substr(copied, edit.span.begin - copied)).append(edit.text);
    copied = edit.span.end;
  }
  return text.append(sql.substr(copied));
}

// The parameters of the lambdas in an expression, which hide columns.
class LambdaParameters {
 public:
  // Nodes come before those inside them.
  void note(const syntax::Expression& node) {
    const auto* lambda = node.as<syntax::Lambda>();
    if (lambda == nullptr) return;
    contains_node(*node.arguments.front(), [&](const syntax::Expression& inner) {
      for (const syntax::Name& parameter : lambda->parameters) {
        if (inner.as<syntax::ColumnName>()) hidden_.emplace(&inner, ascii_lower(parameter.text));
      }
      return false;
    });
  }

  bool hide(const syntax::Expression& column, std::string_view name) const {
    return hidden_.contains({&column, ascii_lower(name)});
  }

  void require_visible(const syntax::Expression& column, std::string_view name) const {
    if (!hide(column, name)) return;
    throw Error(ErrorCode::kInvalidQuery,
                "column \"{}\" would be hidden by a lambda's parameter in a CHECK or sort key", name)
        .hint("give one of them another name");
  }

 private:
  std::set<std::pair<const syntax::Expression*, std::string>> hidden_;
};

}  // namespace

std::string without_qualifiers(std::string_view sql, const CatalogEntry& table) {
  LambdaParameters parameters;
  return rewrite(sql, [&](const syntax::Expression& node) -> std::optional<Edit> {
    parameters.note(node);
    const auto* column = node.as<syntax::ColumnName>();
    if (!column || column->path.parts.size() == 1) return std::nullopt;
    std::span<const syntax::Name> parts = column->path.parts;
    if (equal_ignoring_case(parts[0].text, table.name) && table.table.find_column(parts[1].text) &&
        !parameters.hide(node, parts[0].text)) {
      parts = parts.subspan(1);
      parameters.require_visible(node, parts[0].text);
    }
    std::string text = syntax::in_quotes(parts[0].text, '"');
    if (parts.size() > 1) text = "(" + text + ")";
    for (const syntax::Name& field : parts.subspan(1)) text += "." + syntax::in_quotes(field.text, '"');
    return Edit{column->path.span(), std::move(text)};
  });
}

std::string rewrite_columns(std::string_view sql, FunctionRef<std::string(const std::string&)> rename) {
  LambdaParameters parameters;
  return rewrite(sql, [&](const syntax::Expression& node) -> std::optional<Edit> {
    parameters.note(node);
    const auto* column = node.as<syntax::ColumnName>();
    if (!column || parameters.hide(node, column->path.last())) return std::nullopt;
    const std::string name = rename(column->path.last());
    if (name == column->path.last()) return std::nullopt;
    parameters.require_visible(node, name);
    // Always in quotes, since the old name's own quotes may have been all that set it apart from its neighbours.
    return Edit{column->path.span(), syntax::in_quotes(name, '"')};
  });
}

std::string rewrite_sequences(std::string_view sql, FunctionRef<std::string(const std::string&)> rename) {
  return rewrite(sql, [&](const syntax::Expression& node) -> std::optional<Edit> {
    const auto* call = node.as<syntax::Call>();
    if (!call || !is_sequence_function(call->name.text) || node.arguments.size() != 1) return std::nullopt;
    const auto* name = node.arguments[0]->as<syntax::Literal>();
    if (!name || name->value.type() != TypeId::kVarchar) {
      throw Error(ErrorCode::kUnsupported, "in a table's definition, {}() takes only a name in single quotes",
                  call->name.text);
    }
    return Edit{node.arguments[0]->span, syntax::in_quotes(rename(name->value.as_string()), '\'')};
  });
}

std::vector<std::size_t> columns_of(const CheckDefinition& check, const TableDefinition& table) {
  std::vector<std::size_t> positions;
  rewrite_columns(check.sql, [&](const std::string& name) {
    const std::optional<std::size_t> position = table.find_column(name);
    if (position && std::ranges::find(positions, *position) == positions.end()) positions.push_back(*position);
    return name;
  });
  return positions;
}

std::string stored_name(const CatalogSnapshot& snapshot, const CatalogEntry& sequence, EntryId home) {
  const std::string name = syntax::name_to_sql(sequence.name);
  return sequence.schema == home ? name : syntax::name_to_sql(snapshot.find(sequence.schema)->name) + "." + name;
}

EntryPtr find_stored_sequence(const CatalogSnapshot& snapshot, std::string_view name, EntryId home) {
  const std::vector<std::string> path = split_qualified_name(name);
  const EntryPtr schema = path.size() == 1 ? snapshot.find(home) : snapshot.find(EntryKind::kSchema, kNoEntry, path[0]);
  return schema ? snapshot.find(EntryKind::kSequence, schema->id, path.back()) : nullptr;
}

std::vector<EntryId> sequences_of(std::span<const ColumnDefinition> columns, EntryId home,
                                  const CatalogSnapshot& snapshot) {
  std::vector<EntryId> sequences;
  for (const ColumnDefinition& column : columns) {
    if (!column.default_sql) continue;
    rewrite_sequences(*column.default_sql, [&](const std::string& name) {
      const EntryPtr sequence = find_stored_sequence(snapshot, name, home);
      if (sequence && std::ranges::find(sequences, sequence->id) == sequences.end()) sequences.push_back(sequence->id);
      return name;
    });
  }
  return sequences;
}

}  // namespace tiercel::binding
