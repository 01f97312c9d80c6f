// What the functions and casts of nested values share.
#pragma once

#include "common/function_ref.h"
#include "functions/row_adapter.h"
#include "types/nested.h"

namespace tiercel {

inline const Type& argument_type(const Call& call, std::size_t argument) { return call.site.arguments[argument].type; }
// Flat, and NULL in the rows that are not active.
Vector active_argument(const Call& call, std::size_t argument);
ListColumn unpack_list_argument(const Call& call, std::size_t argument);
// For a function whose result can be NULL where no argument is.
inline void may_give_null(CallSite& site) { site.facts.nullable = true; }

// For one that only gives its argument another type.
inline void keeps_bytes(CallSite& site) {
  site.facts = site.arguments[0].facts;
  site.is_identity = true;
}

// The rows of an argument that is nested, as bytes and as items. A NULL row has none.
class PackedRows {
 public:
  PackedRows(const Call& call, std::size_t argument)
      : values_(call.arguments[argument]), type_(argument_type(call, argument)) {}

  bool is_null(std::size_t row) const { return !values_.is_valid(row); }
  std::string_view bytes(std::size_t row) const {
    return is_null(row) ? std::string_view() : values_.values<StringRef>()[values_.is_constant() ? 0 : row].view();
  }
  // They last until the next call, and the caller may change them.
  std::vector<std::string_view>& items(std::size_t row);

 private:
  Vector values_;
  const Type& type_;
  std::vector<std::string_view> items_;
};
std::vector<PackedRows> packed_arguments(const Call& call, std::size_t count);
inline PackedItems argument_items(const Call& call, std::size_t argument) {
  return pack_items(call.arguments[argument], argument_type(call, argument), call.row_count, call.arena);
}
std::string null_item(const Type& type);

// A nested value for each active row, from the items that `fill` appends. The row is NULL if it returns false.
Vector build_values(const Call& call, FunctionRef<bool(std::size_t row, std::string& items)> fill);
// Throws if so many items of the type could not fit one value.
void check_list_length(Int128 length, const Type& element);

// Bind rules. The first gives the first `count` arguments and the result one list type. The second gives the first
// argument's elements the type in which they compare with the second argument.
void bind_common_list(Binding& binding, std::size_t count);
void bind_list_and_needle(Binding& binding);

// Any number of rows. With `null_on_error`, as TRY_CAST.
Vector cast_vector(Vector values, const Type& from, const Type& to, std::size_t row_count, bool null_on_error,
                   Arena& arena);
// Null unless one of the types is nested or an ENUM.
const ScalarFunction* composite_cast(const Type& from, const Type& to);

// Throws if the packed map has a NULL key, or one key twice.
void check_map_keys(const Type& map, std::string_view entries);

}  // namespace tiercel
