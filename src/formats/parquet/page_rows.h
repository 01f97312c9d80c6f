// The rows that one page has in one morsel, which can be read and filtered in any selection. Positions count from
// the first of them. Plain values are decoded only as they are selected.
#pragma once

#include <memory>
#include <optional>

#include "formats/parquet/plain_values.h"
#include "types/table_source.h"

namespace tiercel::parquet {

struct Presence {
  std::size_t row_count = 0;
  std::size_t value_count = 0;
  const std::uint64_t* validity = nullptr;  // Null if no row is NULL.
};

class PageRows {
 public:
  // The arena's contents outlive this. `page` holds what the values point into, if anything.
  PageRows(const Presence& presence, Vector values, std::shared_ptr<const Buffer> page, Arena& arena);
  PageRows(const Presence& presence, const PlainValues& values, std::shared_ptr<const Buffer> page, Arena& arena);

  std::size_t row_count() const { return presence_.row_count; }
  Vector select(const RowSelection& selection, Arena& arena) const;
  void filter(const ColumnFilter& filter, std::uint64_t* mask, Arena& arena) const;
  // The same with a filter on the codes of a page that uses the dictionary.
  void filter_codes(const ColumnFilter& filter, std::uint64_t* mask, Arena& arena) const;

 private:
  void filter_by_search(const TextMatch& match, std::uint64_t* mask, Arena& arena) const;
  void filter_live_rows(const ColumnFilter& filter, std::uint64_t* mask, Arena& arena) const;

  Presence presence_;
  const RowIndex* indexes_;  // If there are NULLs: each row's value, which for a NULL is a neighbour's.
  std::shared_ptr<const Buffer> page_;
  std::optional<PlainValues> plain_;
  Vector decoded_;  // One for each row, unless the values are plain.
};

}  // namespace tiercel::parquet
