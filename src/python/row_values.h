// Makes Python's objects from the arrays that the engine exports. All of it needs the GIL.
#pragma once

#include <span>
#include <vector>

#include "python/arrow_data.h"

namespace tiercel::python {

class ValueMaker {
 public:
  // Arrow has no HUGEINT and no UUID, so `type` is what SQL calls the column, after a field's name if it has one.
  ValueMaker(const ArrowSchema& schema, std::string_view type);

  nb::object operator()(const ArrowArray& array, std::int64_t row) const {
    return can_be_null_ && !is_valid(array, row) ? nb::none() : owned(make_(*this, array, row));
  }
  bool is_nested() const { return !children_.empty(); }

 private:
  struct Makers;
  // Gives a new reference, or null with an exception set.
  using Make = PyObject* (*)(const ValueMaker& self, const ArrowArray& array, std::int64_t row);

  Make choose(const ArrowSchema& schema, std::string_view type);
  Make choose_nested(const ArrowSchema& schema, std::string_view type);

  std::vector<ValueMaker> children_;
  nb::object class_;         // Decimal or UUID, or a timestamp's zone.
  nb::object key_;           // Its name, as the field of a struct.
  std::int64_t factor_ = 0;  // A decimal's scale, an array's size, or a timestamp's ticks in a second.
  bool can_be_null_ = true;
  Make make_;
};

std::vector<ValueMaker> value_makers(const ArrowSchema& batch, std::span<const std::string> types);

// Appends a tuple for each row.
void append_rows(std::span<const ValueMaker> columns, const Slice& slice, nb::list& rows);

}  // namespace tiercel::python
