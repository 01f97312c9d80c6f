// The build side of a join: its rows and their index, made on the device and never seen by the host.
#pragma once

#include "execution/join/join_spec.h"
#include "gpu/codegen/keys.h"
#include "gpu/operators/join_index.h"
#include "gpu/operators/row_output.h"

namespace tiercel::gpu {

struct JoinTable {
  // Plans the step that builds it from `chains`, and the key sets that scans may use from then on.
  static std::shared_ptr<const JoinTable> plan(Planning& planning, const PlanNode& node, ChainList chains,
                                               bool expands);

  // Source text for the word that a probe row looks up.
  std::string write_probe_word(KernelWriter& writer) const;

  JoinKind kind = JoinKind::kInner;
  std::vector<JoinKey> keys;
  std::optional<KeyPacking> packing;
  std::vector<bool> hashes_text;  // For each key, unless they are packed.
  std::uint64_t hash_mask = 0;
  // What a candidate must also pass. If words are hashes, that starts with the equality of the keys.
  ExprList conditions;
  ExprPtr mark_condition;
  bool null_aware = false;  // As in JoinSpec.

  ColumnList columns;  // The first of `rows`.
  Int128 max_rows = 0;
  std::shared_ptr<DeviceRows> rows = std::make_shared<DeviceRows>();
  JoinIndex index;
};

}  // namespace tiercel::gpu
