// One worker's search for the pairs of a probe batch and the build side that meet a join's keys and conditions.
// However many there are, they come kBatchRows at a time: in the order of their probe rows, unless rows can be settled.
#pragma once

#include "execution/join/join_table.h"
#include "execution/join/range_search.h"
#include "execution/projector.h"

namespace tiercel {

struct Pairs {
  std::size_t count = 0;
  const RowIndex* probe_rows = nullptr;
  const RowIndex* build_rows = nullptr;
  bool is_whole_batch = false;  // probe_rows[i] is i, for every row of the batch.
};

class Matcher {
 public:
  Matcher(const JoinSpec& spec, const JoinTable& table, QueryContext& context);

  // Looks up the batch, which must last until the next start().
  void start(const Batch& probe);
  // Skips the pairs of probe rows whose bit is set in `settled`, if that is given. False when none is left.
  bool next(Pairs& pairs, const std::uint64_t* settled = nullptr);

  // In place of start(): the mask of the rows that have a pair. The keys must decide that alone.
  std::uint64_t* find_present(const Batch& probe);
  // In place of next(): flags the build rows that have a pair. The keys must decide that alone.
  void flag_build_rows();
  // After start(), where build rows are only flagged: the probe rows that can flag none that another does not, as a
  // mask for next(). Null if the join has a condition.
  const std::uint64_t* settle_repeated_keys();
  bool keys_decide() const { return !predicate_ && !compares_keys_; }

  // The given columns of each pair. They last until the next call of next().
  void fetch(const std::vector<JoinColumn>& columns, const Pairs& pairs, Batch& batch);

  const Batch& probe_keys() const { return keys_; }
  // For memory that lasts until the next start(), or until the next call of next().
  Arena& batch_arena() { return batch_arena_; }
  Arena& pair_arena() { return pair_arena_; }

 private:
  Vector encode(const Batch& probe);
  Pairs expand_hits(const std::uint64_t* settled);
  bool next_in_ranges(Pairs& pairs, const std::uint64_t* settled);
  void verify(Pairs& pairs, std::optional<Predicate>& predicate);
  void keep_nearest(Pairs& pairs);
  void keep_pairs(Pairs& pairs, const std::uint64_t* mask);

  const JoinSpec& spec_;
  const JoinTable& table_;
  const KeyIndex& index_;
  QueryContext& context_;
  bool compares_keys_;
  Projector key_projector_;
  std::optional<Predicate> predicate_;
  std::optional<Predicate> residual_;
  std::optional<RangeSearch> range_search_;
  Arena batch_arena_;
  Arena pair_arena_;
  Batch pair_batch_;

  const Batch* probe_ = nullptr;
  Batch keys_;
  std::uint64_t* mask_ = nullptr;
  KeyHits hits_;
  const RowIndex* hit_rows_ = nullptr;  // The probe row of each hit.
  std::size_t next_hit_ = 0;
  std::size_t done_in_hit_ = 0;
  bool searches_ranges_ = false;
  std::uint64_t* has_nearest_ = nullptr;  // In an ASOF join that must test its candidates: the rows that are done.
};

}  // namespace tiercel
