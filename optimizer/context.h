// What the passes over one plan share.
#pragma once

#include "common/optimizations.h"
#include "optimizer/analysis/estimator.h"
#include "optimizer/analysis/scan_statistics.h"
#include "plan/plan.h"

namespace tiercel {

struct OptimizerContext {
  OptimizerContext(QueryPlan& query, const Optimizations& enabled, MemoryPool& pool)
      : plan(query),
        columns(query.columns),
        optimizations(enabled),
        memory(pool),
        estimator({query.columns, pool, enabled}, statistics) {}

  QueryPlan& plan;
  ColumnTable& columns;
  const Optimizations& optimizations;
  MemoryPool& memory;
  ScanStatistics statistics;
  Estimator estimator;
  // Unnesting has joined a domain into some subquery, which leaves new work for the passes before it.
  bool has_domain_joins = false;
};

}  // namespace tiercel
