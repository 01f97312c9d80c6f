// Builds a JoinIndexView on the device, from a word for each build row. Its size follows from the counted rows.
#pragma once

#include "gpu/operators/run.h"

namespace tiercel::gpu {

struct IndexNeeds {
  std::optional<std::uint64_t> word_count;  // If every key is known to be below it, the index may be dense.
  bool lists_rows = true;                   // Otherwise probes ask only whether a key is there.
  bool marks_matches = false;
};

class JoinIndex {
 public:
  void build(Run& run, const UInt64* keys, std::uint64_t row_count, const IndexNeeds& needs);
  const JoinIndexView& view() const { return view_; }

 private:
  void allocate_keys(Run& run, const IndexNeeds& needs);
  void list_rows(Run& run, IndexArguments arguments, const IndexSummary& summary);

  JoinIndexView view_{};
  DeviceBuffer keys_;
  DeviceBuffer starts_;
  DeviceBuffer rows_;
  DeviceBuffer matched_;
};

}  // namespace tiercel::gpu
