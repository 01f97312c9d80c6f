// The items of a SELECT, with its stars expanded and every item named.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "binder/scope.h"

namespace tiercel::binding {

struct SelectItem {
  const syntax::Expression* expression = nullptr;  // Null for a column that a star stands for.
  ColumnId column{};                               // That column.
  std::string name;
  bool has_alias = false;
  SourceSpan span;
  ExprPtr group;  // The group's column, once GROUP BY has named this item.
};

class SelectList {
 public:
  SelectList(const std::vector<syntax::SelectItem>& items, const Scope& scope, const ColumnTable& columns);

  std::size_t size() const { return items_.size(); }
  SelectItem& operator[](std::size_t position) { return items_[position]; }
  const SelectItem& operator[](std::size_t position) const { return items_[position]; }

  // The last of the first `visible_count` items with this alias.
  std::optional<std::size_t> find_alias(std::string_view name, std::size_t visible_count) const;
  // The same for a column reference: x, or alias.x, which is never a column.
  std::optional<std::size_t> find_alias(const syntax::Path& path, std::size_t visible_count) const;
  // The same among all items, or else the only item that has this name without an alias.
  std::optional<std::size_t> find_result_name(std::string_view name) const;
  std::vector<std::string> aliases() const;

 private:
  void expand_star(const syntax::Star& star, SourceSpan span, const Scope& scope);
  void expand_struct(const syntax::Star& star, SourceSpan span, const Type& type, const Scope& scope);
  const std::vector<std::size_t>& positions_of(std::string_view name) const;

  std::vector<SelectItem> items_;
  syntax::ExpressionList fields_;  // What the star of a struct stands for.
  mutable std::unordered_map<std::string, std::vector<std::size_t>>
      positions_;  // By lower-case name; made on first use.
};

}  // namespace tiercel::binding
