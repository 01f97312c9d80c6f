// Cuts a plan into pipelines at its breakers.
#include <iterator>

#include "common/system.h"
#include "execution/aggregate/aggregation.h"
#include "execution/batch_collection.h"
#include "execution/filter.h"
#include "execution/join/hash_join.h"
#include "execution/pipeline.h"
#include "execution/project.h"
#include "execution/scan/table_scan.h"
#include "execution/sort/sort.h"
#include "execution/values.h"
#include "execution/window/window.h"

namespace tiercel {
namespace {

// The unfinished pipelines that together yield a node's rows, in order.
using Flow = std::vector<Pipeline>;

class Lowering {
 public:
  Lowering(QueryContext& context, PipelineGraph& graph) : context_(context), graph_(graph) {}

  Flow lower(const PlanNode& node) {
    check_stack_space();
    return std::visit([&](const auto& operation) { return lower(operation, node); }, node.operation);
  }

  // Adds a stage unless the columns are in order already.
  void select_columns(Flow& flow, const ColumnList& wanted, const ColumnList& present, const PlanNode* node) {
    if (wanted != present || node != nullptr) {
      add_stage(flow, keep(make_column_selection(wanted, present, context_), nullptr), node);
    }
  }

 private:
  struct SharedRows {
    BatchCollection* rows;
    Job* job;
    const ColumnList* columns;
  };

  Flow lower(const Scan& scan, const PlanNode& node) {
    Flow flow = start_flow(keep(make_table_scan(node, graph_.join_filters, context_), &node), node);
    for (const ScanJoinFilter& wanted : scan.join_filters) {
      flow[0].wanted_filters.push_back(wanted.filter);
      graph_.filter_demands[wanted.filter].add(scan, wanted.column);
    }
    return flow;
  }

  Flow lower(const Values& /*values*/, const PlanNode& node) {
    return start_flow(keep(make_values(node, context_), &node), node);
  }

  Flow lower(const Filter& /*filter*/, const PlanNode& node) { return extend(make_filter(node, context_), node); }
  Flow lower(const Project& /*project*/, const PlanNode& node) { return extend(make_projection(node, context_), node); }
  Flow lower(const Aggregate& /*grouping*/, const PlanNode& node) {
    return cut(make_aggregation(node, context_), node);
  }
  Flow lower(const Sort& /*sort*/, const PlanNode& node) { return cut(make_sort(node, context_), node); }
  Flow lower(const TopN& /*top_n*/, const PlanNode& node) { return cut(make_top_n(node, context_), node); }
  Flow lower(const Limit& limit, const PlanNode& node) {
    return cut(limit.partition.empty() ? make_limit(node, context_) : make_partition_limit(node, context_), node);
  }

  Flow lower(const Window& window, const PlanNode& node) {
    if (!can_stream(window, context_)) return cut(make_window(node, context_), node);
    Flow flow = extend(make_row_numbering(node, context_), node);
    for (Pipeline& pipeline : flow)
      pipeline.source.op = keep(make_serial_source(*pipeline.source.op, context_), nullptr);
    return flow;
  }

  Flow lower(const Join& join, const PlanNode& node) {
    HashJoin* hash_join = keep(make_hash_join(node, graph_.filter_demands, graph_.join_filters, context_), &node);
    Job* build = add_job(lower(*node.inputs[1]), hash_join, &node);
    build->starves_consumers = [hash_join] { return hash_join->passes_no_row(); };
    for (const JoinKey& key : join.keys) {
      if (key.filter) graph_.filter_jobs[*key.filter] = build;
    }

    Flow flow = lower(*node.inputs[0]);
    add_stage(flow, hash_join, &node);
    if (Source* build_rows = hash_join->build_row_source()) flow.push_back({.source = {build_rows, &node}});
    for (Pipeline& pipeline : flow) pipeline.needs.push_back(build);
    return flow;
  }

  Flow lower(const UnionAll& union_all, const PlanNode& node) {
    const std::vector<std::size_t> positions = positions_of(node.outputs, union_all.columns);
    Flow flow;
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
      ColumnList wanted;
      for (const std::size_t position : positions) wanted.push_back(union_all.input_columns[input][position]);
      Flow arm = lower(*node.inputs[input]);
      select_columns(arm, wanted, node.inputs[input]->outputs, &node);
      std::move(arm.begin(), arm.end(), std::back_inserter(flow));
    }
    return flow;
  }

  Flow lower(const Share& share, const PlanNode& node) {
    const ColumnList& columns = node.inputs[0]->outputs;
    BatchCollection* rows = keep(std::make_unique<BatchCollection>(positions_of(columns, columns), context_), &node);
    Job* job = add_job(lower(*node.inputs[0]), rows, &node);
    shared_[share.id] = {rows, job, &columns};
    Flow flow = lower(*node.inputs[1]);
    select_columns(flow, node.outputs, node.inputs[1]->outputs, &node);
    return flow;
  }

  Flow lower(const SharedScan& scan, const PlanNode& node) {
    const SharedRows& shared = shared_.at(scan.id);
    ColumnList own;
    for (const SharedColumn& column : scan.columns) own.push_back(column.column);
    ColumnList wanted;
    for (const std::size_t position : positions_of(node.outputs, own)) {
      wanted.push_back(scan.columns[position].definition);
    }
    Flow flow = start_flow(keep(shared.rows->scan(positions_of(wanted, *shared.columns)), &node), node);
    flow[0].needs.push_back(shared.job);
    return flow;
  }

  Flow extend(std::unique_ptr<Stage> stage, const PlanNode& node) {
    Flow flow = lower(*node.inputs[0]);
    add_stage(flow, keep(std::move(stage), &node), &node);
    return flow;
  }

  Flow cut(std::unique_ptr<Breaker> owned, const PlanNode& node) {
    Breaker* breaker = keep(std::move(owned), &node);
    Job* job = add_job(lower(*node.inputs[0]), breaker, &node);
    Flow flow = start_flow(breaker, node);
    flow[0].needs.push_back(job);
    return flow;
  }

  static Flow start_flow(Source* source, const PlanNode& node) { return {{.source = {source, &node}}}; }

  static void add_stage(Flow& flow, Stage* stage, const PlanNode* node) {
    for (Pipeline& pipeline : flow) pipeline.stages.push_back({stage, node});
  }

  Job* add_job(Flow flow, Sink* sink, const PlanNode* node) {
    return &graph_.jobs.emplace_back(Job{.pipelines = std::move(flow), .sink = {sink, node}});
  }

  template <typename OperatorKind>
  OperatorKind* keep(std::unique_ptr<OperatorKind> owned, const PlanNode* node) {
    OperatorKind* op = owned.get();
    graph_.operators.push_back(std::move(owned));
    if (node != nullptr) graph_.described.push_back({op, node});
    return op;
  }

  QueryContext& context_;
  PipelineGraph& graph_;
  std::unordered_map<std::uint32_t, SharedRows> shared_;
};

}  // namespace

void lower_plan(const QueryPlan& plan, QueryContext& context, PipelineGraph& graph) {
  Lowering lowering(context, graph);
  graph.root.pipelines = lowering.lower(*plan.root);
  lowering.select_columns(graph.root.pipelines, plan.result, plan.root->outputs, nullptr);
}

}  // namespace tiercel
