#pragma once

namespace tiercel {

// Where ORDER BY puts NULLs when a key does not say.
struct NullOrder {
  bool first_if_ascending = false;
  bool first_if_descending = false;
};

}  // namespace tiercel
