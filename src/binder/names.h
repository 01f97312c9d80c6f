// Rules about names that several parts of the binder share. Names ignore ASCII case.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "parser/syntax.h"

namespace tiercel::binding {

// Whether these parts before a table's name are none, or spell the one schema that there is: main, memory.main, ...
bool is_main_schema(std::span<const syntax::Name> qualifiers);

// The name of a table or view in the catalog. Throws if the path leads to another schema.
const std::string& catalog_name(const syntax::Path& path);

// Without a position.
Error unknown_table_error(std::string_view name, const std::vector<std::string>& candidates);

// Gives the first of `names` the aliases. Throws if there are too many.
void apply_aliases(std::vector<std::string>& names, std::span<const syntax::Name> aliases);

// Numbers the repeats: a, a, a becomes a, a_1, a_2.
void make_names_unique(std::vector<std::string>& names);

}  // namespace tiercel::binding
