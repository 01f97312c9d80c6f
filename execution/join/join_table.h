// A join's finished build side. Workers share it; after seal() only the match flags change.
#pragma once

#include <atomic>

#include "execution/join/build_rows.h"
#include "execution/join/filter_builder.h"
#include "execution/join/join_spec.h"
#include "execution/join/key_encoder.h"
#include "execution/join/key_index.h"
#include "execution/join/range_index.h"

namespace tiercel {

// What a null-aware join must know of all its build rows, when a table has only some of them.
struct BuildSideFacts {
  bool has_rows = false;
  bool has_null_key = false;
};

std::vector<ColumnLayout> kept_layouts(const JoinSpec& spec, const ColumnTable& columns);
// Calls add(rows, matchable) for the rows of a batch that can match, and for the others if the kind needs them.
void for_each_kept_part(const JoinSpec& spec, const Batch& kept, Arena& arena,
                        FunctionRef<void(const Batch&, bool)> add);
// Null if no scan wants the key.
const FilterDemand* find_demand(const JoinKey& key, const FilterDemands& demands);

class JoinTable {
 public:
  JoinTable(const JoinSpec& spec, QueryContext& context);

  BuildRows& rows() { return rows_; }
  const BuildRows& rows() const { return rows_; }

  // Merges and indexes the rows, and adds the filters that scans have asked for.
  void seal(double probe_rows, const FilterDemands& demands, JoinFilters& filters);
  // The same for a part of a build side, which makes no filters.
  void seal_part(double probe_rows, BuildSideFacts whole_side);
  const BuildSideFacts& whole_side() const { return whole_side_; }
  // Frees all but the long strings, which other operators may point to. The filters go with it.
  void release();

  // Null before seal() and after release().
  const KeyIndex* index() const { return index_.get(); }
  // Null unless the rows of each key are sorted for the spec's inequalities.
  const RangeIndex* ranges() const { return ranges_.get(); }
  // Null if there is no key or no matchable row.
  const KeyEncoder* encoder() const { return encoder_ ? &*encoder_ : nullptr; }

  // A kept column of the given rows.
  Vector fetch(std::size_t position, const RowIndex* rows, std::size_t count, Arena& arena) const;

  // Match flags exist if the kind yields build rows. Workers set them at once, and read them only as a hint.
  bool is_matched(RowIndex row) const { return flag(row).load(std::memory_order_relaxed) != 0; }
  void set_matched(RowIndex row) const {
    // A store would take the cache line from the other workers even when it changes nothing.
    if (!is_matched(row)) flag(row).store(1, std::memory_order_relaxed);
  }
  // One byte a row, once every probe has run.
  const std::int8_t* match_flags() const { return match_flags_; }

 private:
  std::atomic_ref<std::int8_t> flag(RowIndex row) const { return std::atomic_ref(match_flags_[row]); }
  void build_index(const FilterDemand& probes);
  JoinFilter build_filter(std::size_t key, const FilterDemand& demand);

  const JoinSpec& spec_;
  QueryContext& context_;
  BuildRows rows_;
  BuildSideFacts whole_side_;
  std::optional<KeyEncoder> encoder_;
  std::unique_ptr<KeyIndex> index_;
  std::unique_ptr<RangeIndex> ranges_;
  Arena arena_;
  std::int8_t* match_flags_ = nullptr;
};

}  // namespace tiercel
