// The value of an option of a reader or a writer. Each throws kInvalidArgument, naming the option and what it takes.
#pragma once

#include <initializer_list>

#include "formats/table_functions.h"

namespace tiercel {

[[noreturn]] void throw_bad_option(const NamedArgument& option, std::string_view expected);

const std::string& option_text(const NamedArgument& option);
bool option_boolean(const NamedArgument& option);
std::int64_t option_integer(const NamedArgument& option, std::int64_t min);
// One text, or a list of them.
std::vector<std::string> option_texts(const NamedArgument& option);
// From its name.
Type option_type(const NamedArgument& option);
// The position of its text among the choices, whatever the case.
std::size_t option_choice(const NamedArgument& option, std::initializer_list<std::string_view> choices);
// From a struct that gives each column's type as text: {id: 'BIGINT', name: 'VARCHAR'}.
Schema option_columns(const NamedArgument& option);

}  // namespace tiercel
