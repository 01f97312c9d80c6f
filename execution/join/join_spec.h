// A Join node worked out for execution: what the build side keeps, and where each column comes from.
#pragma once

#include "execution/operator.h"

namespace tiercel {

struct JoinColumn {
  enum class Side : std::uint8_t { kProbe, kBuild, kMark };
  Side side;
  std::size_t position;  // In a probe batch, or in JoinSpec::kept.
  Lane lane;             // For a constant NULL in its place.
};

struct JoinSpec {
  JoinSpec(const PlanNode& node, const ColumnTable& columns);

  // Whether the kind yields the build rows that matched, or those that did not, after all probes.
  bool yields_build_rows() const {
    return kind == JoinKind::kRight || kind == JoinKind::kFull || kind == JoinKind::kRightSemi ||
           kind == JoinKind::kRightAnti;
  }
  bool keeps_unmatched_build_rows() const { return yields_build_rows() && kind != JoinKind::kRightSemi; }
  bool keeps_unmatched_probe_rows() const {
    return kind == JoinKind::kLeft || kind == JoinKind::kFull || kind == JoinKind::kAnti || kind == JoinKind::kMark ||
           kind == JoinKind::kSingle || kind == JoinKind::kAsOf;
  }
  // Whether a probe row needs to know only if some build row has its keys.
  bool needs_only_presence() const {
    return (kind == JoinKind::kSemi || kind == JoinKind::kAnti || kind == JoinKind::kMark) && !condition &&
           !mark_condition;
  }

  JoinKind kind;
  const ColumnList& probe_input;
  const ColumnList& build_input;

  std::vector<JoinKey> keys;
  ExprList probe_keys;
  ExprList kept;                           // What is kept of each build row: its keys, and the columns that are read.
  std::vector<std::size_t> key_positions;  // In `kept`.
  // A mark join whose mark_condition became its only key: where that finds no match, a NULL on either side makes the
  // mark NULL.
  bool null_aware = false;

  // Either may be null. Both are evaluated over `pair_columns`, as all below are.
  ExprPtr condition;
  ExprPtr mark_condition;
  // Up to two conditions that a sorted build side could answer, and the rest of `condition`, which may be null. An
  // ASOF join has its one inequality here, and not in `condition`.
  std::vector<JoinInequality> inequalities;
  ExprPtr residual;
  ColumnList pair_column_ids;
  std::vector<JoinColumn> pair_columns;

  std::vector<JoinColumn> outputs;
};

}  // namespace tiercel
