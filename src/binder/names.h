// Rules about names that several parts of the binder share. Names ignore ASCII case.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "parser/syntax.h"

namespace tiercel::binding {

// The parts of a name that is given as text, as in nextval('main."Order ids"').
std::vector<std::string> split_qualified_name(std::string_view text);

// Without a position.
Error unknown_table_error(std::string_view name, const std::vector<std::string>& candidates);

// Gives the first of `names` the aliases. Throws if there are too many.
void apply_aliases(std::vector<std::string>& names, std::span<const syntax::Name> aliases);

// Numbers the repeats: a, a, a becomes a, a_1, a_2.
void make_names_unique(std::vector<std::string>& names);

}  // namespace tiercel::binding
