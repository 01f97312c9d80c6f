// Cuts the rows that workers produce, in any order of morsels, into row groups in row order. Nobody ever waits in it.
//
// Consecutive morsels whose rows have all arrived, but for those of the last, form a run. Groups are cut only from a
// run that is anchored: one whose first row is known to start a group. The first run is, so groups are normally full.
// A run that grows too long behind a slow morsel is anchored where it stands, which bounds the rows that wait here at
// the price of one short group before it. Wide rows make shorter groups and runs, since both are bounded in bytes too.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "types/vector.h"

namespace tiercel {

// Some rows of a copied batch.
struct HeldRows {
  std::shared_ptr<const Arena> memory;  // Holds `columns` and their values.
  const Vector* columns = nullptr;
  std::size_t first_row = 0;
  std::size_t row_count = 0;
  std::size_t row_bytes = 0;  // On average.
};

struct PendingRowGroup {
  using Position = std::pair<std::size_t, std::size_t>;
  Position position;  // Ascends in row order.
  std::vector<HeldRows> rows;
};

class RowGroupQueue {
 public:
  RowGroupQueue(std::size_t group_rows, std::size_t max_waiting_rows, std::size_t max_bytes)
      : group_rows_(group_rows), max_waiting_rows_(max_waiting_rows), max_bytes_(max_bytes) {}

  void begin_morsel(std::size_t sequence);
  void add(std::size_t sequence, HeldRows rows);
  void end_morsel(std::size_t sequence);
  // Says that no more rows will come, so that those left over can be taken.
  void close();

  // A group that is ready to be encoded, if there is one.
  std::optional<PendingRowGroup> take();
  // The position itself if a group has it or may yet have it, and otherwise the next such one.
  PendingRowGroup::Position skip_finished(PendingRowGroup::Position position);

 private:
  struct Run {
    std::size_t last_morsel = 0;
    bool growing = true;  // The last morsel has not ended.
    bool anchored = false;
    bool complete = false;  // No row will ever be added.
    std::deque<HeldRows> rows;
    std::size_t row_count = 0;
    std::size_t size_bytes = 0;
    std::size_t groups_taken = 0;
  };
  using Runs = std::map<std::size_t, Run>;  // By first morsel.

  Runs::iterator run_of(std::size_t sequence) { return std::prev(runs_.upper_bound(sequence)); }
  void join_next(Runs::iterator run);
  std::vector<HeldRows> cut_group(Run& run) const;

  std::size_t group_rows_;
  std::size_t max_waiting_rows_;
  std::size_t max_bytes_;  // Of a group and of a run, give or take a batch.
  std::mutex mutex_;
  Runs runs_;  // Guarded by mutex_.
};

}  // namespace tiercel
