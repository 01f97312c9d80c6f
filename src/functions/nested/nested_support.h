// What the functions and casts of nested values share.
#pragma once

#include "functions/row_adapter.h"
#include "types/nested.h"

namespace tiercel {

inline const Type& argument_type(const Call& call, std::size_t argument) { return call.site.arguments[argument].type; }
// Flat, and NULL in the rows that are not active.
Vector active_argument(const Call& call, std::size_t argument);
ListColumn unpack_list_argument(const Call& call, std::size_t argument);
// For a function whose result can be NULL where no argument is.
inline void may_give_null(CallSite& site) { site.facts.nullable = true; }

// Any number of rows. With `null_on_error`, as TRY_CAST.
Vector cast_vector(Vector values, const Type& from, const Type& to, std::size_t row_count, bool null_on_error,
                   Arena& arena);
// Null unless one of the types is nested or an ENUM.
const ScalarFunction* composite_cast(const Type& from, const Type& to);

// Throws if the packed map has a NULL key, or one key twice.
void check_map_keys(const Type& map, std::string_view entries);

}  // namespace tiercel
