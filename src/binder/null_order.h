#pragma once

namespace tiercel {

// Where ORDER BY puts NULLs when a key does not say.
struct NullOrder {
  bool first_if_ascending = false;
  bool first_if_descending = false;

  bool first(bool descending) const { return descending ? first_if_descending : first_if_ascending; }
};

}  // namespace tiercel
