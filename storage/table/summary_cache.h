// The summaries of a table's columns, which each version inherits from the one before it and brings up to date when
// they are wanted. Catching up costs in proportion to what was appended or updated since.
//
// An inherited summary also covers values that are gone. That keeps it true but makes it loose, so it is started afresh
// once a good share of the table has changed.
#pragma once

#include <mutex>

#include "storage/column_summary.h"
#include "storage/row_id_set.h"

namespace tiercel {

struct TableBody;

class SummaryCache {
 public:
  // Of the rows below `end_row`, as they were at `stamp`.
  struct Coverage {
    ColumnSummary summary;
    RowId end_row = 0;
    std::uint64_t stamp = 0;
    std::uint64_t removed_rows = 0;  // The body's, when the summary was started.
    bool proven_unique = false;
  };
  struct Entry {
    std::shared_ptr<const Coverage> settled;  // Ends where joining small row groups will not move the boundary.
    std::shared_ptr<const Coverage> latest;
    std::uint64_t rows_at_last_proof = 0;
  };

  SummaryCache() = default;
  SummaryCache(const SummaryCache& other) : entries_(other.share_entries()), is_shared_(true) {}
  SummaryCache& operator=(const SummaryCache& other);

  // An entry whose `latest` covers the first `group_count` row groups of the body that this cache belongs to.
  Entry catch_up(const TableBody& body, std::size_t column, std::size_t group_count) const;
  void keep(std::size_t column, Entry entry) const;

 private:
  std::shared_ptr<std::vector<Entry>> share_entries() const;
  Entry find(std::size_t column) const;
  std::size_t first_open_group(const TableBody& body) const;

  mutable std::mutex mutex_;                             // Guards the rest.
  mutable std::shared_ptr<std::vector<Entry>> entries_;  // By column; it may be short or null.
  mutable bool is_shared_ = false;                       // With another version, so that a change needs a copy.
  mutable std::optional<std::size_t> first_open_group_;  // Finding it weighs every column.
};

// Extends a summary by row groups [first, end), with their patches.
void summarize_groups(const TableBody& body, std::size_t column, std::size_t first, std::size_t end,
                      ColumnSummary::Pace pace, ColumnSummary& summary);

}  // namespace tiercel
