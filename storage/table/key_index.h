// An index from keys to the rows of a table's row groups, as a few runs of hints whose sizes fall steeply.
//
// Invariant: every row whose key has no NULL has a hint for the hash of that key. Hints for rows that are gone, or
// whose keys have changed, stay for a while, so whoever follows a hint checks it against the row.
#pragma once

#include "storage/table/hint_run.h"
#include "types/vector_hash.h"

namespace tiercel {

// Folds the `index`-th column of a key into its hashes. Files hold these hashes, so they can never change.
inline void hash_key_column(std::size_t index, Vector values, std::size_t row_count, std::uint64_t* hashes,
                            Arena& arena) {
  (index == 0 ? hash_vector : combine_hash_vector)(values, row_count, hashes, arena);
}

class KeyIndex {
 public:
  struct Run {
    std::shared_ptr<const HintRun> hints;
    std::uint64_t removed_rows = 0;  // How many rows the table had ever lost when the run was last cleared of such.
  };

  static KeyIndex load(RecordReader& reader, MemoryPool& memory);
  void save(RecordWriter& writer) const;

  std::span<const Run> runs() const { return runs_; }
  std::uint64_t hint_count() const;

  // Adds hints, which it may overwrite. Runs that are merged with them may lose the hints for rows that do not exist.
  void add(std::span<std::uint64_t> hints, HintFormat format, std::uint64_t removed_rows,
           FunctionRef<bool(RowId)> exists, MemoryPool& memory, Scheduler* scheduler);

 private:
  std::vector<Run> runs_;  // The largest first.
};

}  // namespace tiercel
