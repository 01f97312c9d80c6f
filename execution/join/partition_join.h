// Joins a spilled build partition with its probe partition, on one thread and with the join's usual table and probe.
//
// A build partition that is far too large is split again. One that is a little too large, or that splitting does not
// shrink because its rows share a key, is joined a chunk at a time (probe_history.h).
#pragma once

#include "execution/join/join_table.h"
#include "execution/projector.h"
#include "execution/spill/partitions.h"

namespace tiercel {

// Roughly the memory that a JoinTable takes.
class JoinFootprint {
 public:
  // Given the number of build rows, it may count on a dense index.
  JoinFootprint(const JoinSpec& spec, const ColumnTable& columns, double row_count = 0);

  // Apart from long strings: while it is built, and afterwards.
  std::size_t peak_row_bytes() const { return row_width_ + std::max(row_width_, index_bytes_); }
  std::size_t lasting_row_bytes() const { return row_width_ + index_bytes_ / 2; }

 private:
  std::size_t row_width_;
  std::size_t index_bytes_;
};

// Both give equal keys the same hash.
const std::uint64_t* hash_build_rows(const JoinSpec& spec, const Batch& kept, Arena& arena);

class ProbeHasher {
 public:
  ProbeHasher(const JoinSpec& spec, const QueryContext& context)
      : projector_(spec.probe_keys, spec.probe_input, context) {}
  const std::uint64_t* hash(const Batch& probe, Arena& arena);

 private:
  Projector projector_;
  Batch keys_;
};

struct PartitionPair {
  Partition build;
  Partition probe;
  unsigned level = 0;  // Of the split that made it.
};

struct PartitionJoin {
  std::size_t peak_bytes(std::span<const Page> build) const;
  void load(std::span<const Page> build, BuildRows::Collector& collector) const;
  // A morsel is a pair, which it empties.
  std::unique_ptr<MorselStream> open(std::span<PartitionPair> pairs) const;

  const JoinSpec& spec;
  JoinFootprint footprint;
  std::vector<ColumnLayout> build_layouts;
  std::vector<ColumnLayout> probe_layouts;
  OperatorBudget& budget;
  BuildSideFacts whole_side;
};

}  // namespace tiercel
