// Values as JSON. Lists are arrays; structs, maps and unions are objects.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tiercel/tiercel.hpp"

namespace tiercel::shell {

inline bool is_number(tiercel_type type) {
  return (type >= TIERCEL_TYPE_TINYINT && type <= TIERCEL_TYPE_DECIMAL) || type == TIERCEL_TYPE_FLOAT ||
         type == TIERCEL_TYPE_DOUBLE || type == TIERCEL_TYPE_UHUGEINT;
}

void append_json_string(std::string_view text, std::string& out);

class JsonValues {
 public:
  // A value of the result's current row.
  void append(Result& result, std::size_t column, tiercel_type type, std::string& out);

 private:
  void append_item(const ArrowSchema& schema, const ArrowArray& array, std::int64_t row, std::string& out);
  void append_fields(const ArrowSchema& schema, const ArrowArray& array, std::int64_t slot, std::string& out);
  void append_entry(const ArrowSchema& schema, const ArrowArray& array, std::int64_t row, std::string& out);
  void append_spelled(const ArrowSchema& schema, const ArrowArray& array, std::int64_t row, std::string& out);

  // Has the engine spell the dates, decimals and the like inside a nested value.
  std::optional<Statement> echo_;
};

}  // namespace tiercel::shell
