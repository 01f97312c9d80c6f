#include "binder/select_list.h"

#include <algorithm>

#include "binder/names.h"
#include "common/ascii.h"
#include "common/system.h"
#include "parser/sql_text.h"

namespace tiercel::binding {
namespace {

// A bare column keeps the spelling of its definition.
std::string default_name(const syntax::Expression& expression, const Scope& scope) {
  if (const auto* column = expression.as<syntax::ColumnName>()) {
    const std::optional<std::size_t> position = scope.find(column->path);
    const std::string& written = column->path.last();
    const std::string& defined = position ? scope.columns()[*position].name : written;
    return equal_ignoring_case(defined, written) ? defined : written;
  }
  const auto* position = expression.as<syntax::ColumnPosition>();
  if (const auto found = position ? scope.find_numbered(position->number) : std::nullopt)
    return scope.columns()[*found].name;
  return to_sql(expression);
}

// Of a column, or of a field within one. NULL if the path leads to neither.
Type type_at(syntax::Path path, const Scope& scope, const ColumnTable& columns) {
  if (path.parts.empty()) return {};
  if (const std::optional<std::size_t> position = scope.find(path))
    return columns[scope.columns()[*position].qualified].type;
  const std::string field = path.last();
  path.parts.pop_back();
  check_stack_space();
  const Type whole = type_at(std::move(path), scope, columns);
  const std::optional<std::size_t> position = whole.has_fields() ? whole.find_field(field) : std::nullopt;
  return position ? whole.fields()[*position].type : Type();
}

// The EXCLUDE, REPLACE and RENAME of one star. Each entry must apply to some column.
class StarEdits {
 public:
  struct Edit {
    std::string_view clause;
    std::string_view table;
    const syntax::Name* column;
    const syntax::Expression* replacement = nullptr;
    const syntax::Name* new_name = nullptr;
    bool applied = false;
  };

  explicit StarEdits(const syntax::Star& star) {
    for (const syntax::Path& path : star.excluded) add({"EXCLUDE", table_of(path), &path.parts.back()});
    for (const auto& [column, expression] : star.replaced) add({"REPLACE", {}, &column, expression.get(), &column});
    for (const auto& [path, name] : star.renamed) add({"RENAME", table_of(path), &path.parts.back(), nullptr, &name});
  }

  const Edit* apply_to(const ScopeColumn& column) {
    Edit* edit = find(column.table, column.name);
    if (edit) edit->applied = true;
    return edit;
  }

  void check_all_applied(const Scope& scope) const {
    for (const Edit& edit : edits_) {
      if (edit.applied) continue;
      throw Error(ErrorCode::kUnknownColumn, "column \"{}\" in the {} list was not found", edit.column->text,
                  edit.clause)
          .at(edit.column->span)
          .suggest(closest_name(edit.column->text, scope.column_names(edit.table)));
    }
  }

 private:
  static std::string_view table_of(const syntax::Path& path) {
    return path.parts.size() > 1 ? std::string_view(path.parts[path.parts.size() - 2].text) : std::string_view();
  }

  Edit* find(std::string_view table, std::string_view name) {
    if (edits_.empty()) return nullptr;
    for (auto [entry, end] = positions_.equal_range(ascii_lower(name)); entry != end; ++entry) {
      Edit& edit = edits_[entry->second];
      if (table.empty() || edit.table.empty() || equal_ignoring_case(edit.table, table)) return &edit;
    }
    return nullptr;
  }

  void add(const Edit& edit) {
    if (find(edit.table, edit.column->text)) {
      throw Error(ErrorCode::kInvalidQuery, "column \"{}\" appears more than once in EXCLUDE, REPLACE and RENAME",
                  edit.column->text)
          .at(edit.column->span);
    }
    positions_.emplace(ascii_lower(edit.column->text), edits_.size());
    edits_.push_back(edit);
  }

  std::vector<Edit> edits_;
  std::unordered_multimap<std::string, std::size_t> positions_;
};

}  // namespace

SelectList::SelectList(const std::vector<syntax::SelectItem>& items, const Scope& scope, const ColumnTable& columns) {
  for (const auto& [expression, alias] : items) {
    const bool has_alias = !alias.text.empty();
    if (const auto* star = expression->as<syntax::Star>()) {
      const std::size_t first = size();
      const Type type = star->table.parts.empty() || scope.has_table(star->table.parts)
                            ? Type()
                            : type_at(star->table, scope, columns);
      type == TypeId::kStruct ? expand_struct(*star, expression->span, type, scope)
                              : expand_star(*star, expression->span, scope);
      for (std::size_t i = first; has_alias && i < size(); ++i) items_[i].name = alias.text;
      continue;
    }
    items_.push_back({.expression = expression.get(),
                      .name = has_alias ? alias.text : default_name(*expression, scope),
                      .has_alias = has_alias,
                      .span = expression->span});
  }
  if (items_.empty()) {
    throw Error(ErrorCode::kInvalidQuery, "the SELECT list is empty after EXCLUDE").at(items.front().expression->span);
  }
}

void SelectList::expand_star(const syntax::Star& star, SourceSpan span, const Scope& scope) {
  const bool qualified = !star.table.parts.empty();
  if (qualified && !scope.has_table(star.table.parts)) {
    throw unknown_table_error(star.table.last(), scope.table_names()).at(star.table.span());
  }
  if (scope.size() == 0) throw Error(ErrorCode::kInvalidQuery, "* needs a FROM clause").at(span);

  StarEdits edits(star);
  for (const ScopeColumn& column : scope.columns()) {
    if (column.hidden || (qualified && !column.belongs_to(star.table.parts))) continue;
    const StarEdits::Edit* edit = edits.apply_to(column);
    if ((edit && !edit->new_name) || (column.merged && !qualified)) continue;
    items_.push_back({.expression = edit ? edit->replacement : nullptr,
                      .column = qualified ? column.qualified : column.unqualified,
                      .name = edit ? edit->new_name->text : column.name,
                      .has_alias = edit != nullptr,
                      .span = span});
  }
  edits.check_all_applied(scope);
}

void SelectList::expand_struct(const syntax::Star& star, SourceSpan span, const Type& type, const Scope& scope) {
  StarEdits edits(star);
  for (const Field& field : type.fields()) {
    const StarEdits::Edit* edit = edits.apply_to({.table = star.table.last(), .name = field.name});
    if (edit && !edit->new_name) continue;
    syntax::Path path = star.table;
    path.parts.push_back({field.name, span});
    fields_.push_back(
        std::make_unique<syntax::Expression>(syntax::ColumnName{std::move(path)}, syntax::ExpressionList(), span));
    items_.push_back({.expression = edit && edit->replacement ? edit->replacement : fields_.back().get(),
                      .name = edit ? edit->new_name->text : field.name,
                      .has_alias = edit != nullptr,
                      .span = span});
  }
  edits.check_all_applied(scope);
}

const std::vector<std::size_t>& SelectList::positions_of(std::string_view name) const {
  if (positions_.empty()) {
    for (std::size_t i = 0; i < size(); ++i) positions_[ascii_lower(items_[i].name)].push_back(i);
  }
  return positions_[ascii_lower(name)];
}

std::optional<std::size_t> SelectList::find_alias(std::string_view name, std::size_t visible_count) const {
  const std::vector<std::size_t>& positions = positions_of(name);
  for (auto position = std::ranges::lower_bound(positions, visible_count); position != positions.begin();) {
    if (items_[*--position].has_alias) return *position;
  }
  return std::nullopt;
}

std::optional<std::size_t> SelectList::find_alias(const syntax::Path& path, std::size_t visible_count) const {
  const bool may_be_alias =
      path.parts.size() == 1 || (path.parts.size() == 2 && equal_ignoring_case(path.parts[0].text, "alias"));
  return may_be_alias ? find_alias(path.last(), visible_count) : std::nullopt;
}

std::optional<std::size_t> SelectList::find_result_name(std::string_view name) const {
  if (const std::optional<std::size_t> aliased = find_alias(name, size())) return aliased;
  const std::vector<std::size_t>& positions = positions_of(name);
  return positions.size() == 1 ? std::optional(positions.front()) : std::nullopt;
}

std::vector<std::string> SelectList::aliases() const {
  std::vector<std::string> names;
  for (const SelectItem& item : items_) {
    if (item.has_alias) names.push_back(item.name);
  }
  return names;
}

}  // namespace tiercel::binding
