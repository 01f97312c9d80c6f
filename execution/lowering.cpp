// Cuts a plan into pipelines at its breakers.
#include <algorithm>
#include <iterator>

#include "common/system.h"
#include "execution/aggregate/aggregation.h"
#include "execution/filter.h"
#include "execution/join/hash_join.h"
#include "execution/join/join_spec.h"
#include "execution/pipeline.h"
#include "execution/project.h"
#include "execution/recursion/recursion.h"
#include "execution/scan/table_scan.h"
#include "execution/scan/zone_totals.h"
#include "execution/series.h"
#include "execution/sort/sort.h"
#include "execution/spill/spillable_rows.h"
#include "execution/values.h"
#include "execution/window/window.h"

namespace tiercel {
namespace {

// The unfinished pipelines that together yield a node's rows, in order.
using Flow = std::vector<Pipeline>;

struct SharedRows {
  SpillableRows* rows;
  Job* job;
  const ColumnList* columns;
};

struct BuiltJoin {
  HashJoin* table;
  Job* job;
};

// What has been lowered elsewhere, for a node to read. The step of a recursion sees all that the recursion does.
struct Lowered {
  std::unordered_map<const PlanNode*, SharedRows> collected;
  std::unordered_map<const PlanNode*, BuiltJoin> joins;
  std::unordered_map<std::uint32_t, SharedRows> shares;
  std::unordered_map<std::uint32_t, const WorkingTable*> working_tables;
};

bool has_recursion(const PlanNode& node) {
  check_stack_space();
  return node.as<Recursion>() ||
         std::ranges::any_of(node.inputs, [](const PlanPtr& input) { return has_recursion(*input); });
}

class Lowering {
 public:
  Lowering(QueryContext& context, Backend* backend, PipelineGraph& graph)
      : context_(context), backend_(backend), graph_(graph) {}
  // For the step of a recursion.
  Lowering(QueryContext& context, PipelineGraph& graph, Lowered lowered)
      : context_(context), backend_(nullptr), graph_(graph), lowered_(std::move(lowered)), is_recursion_step_(true) {}

  Flow lower(const PlanNode& node) {
    check_stack_space();
    if (const auto collected = lowered_.collected.find(&node); collected != lowered_.collected.end()) {
      return scan_rows(collected->second, node.outputs, nullptr);
    }
    if (std::unique_ptr<Offload> offload = backend_ != nullptr ? backend_->offer(node) : nullptr) {
      return lower_offloaded(*keep(std::move(offload), &node), node);
    }
    return std::visit([&](const auto& operation) { return lower(operation, node); }, node.operation);
  }

  // Adds a stage unless the columns are in order already.
  void select_columns(Flow& flow, const ColumnList& wanted, const ColumnList& present, const PlanNode* node) {
    if (wanted != present || node != nullptr) {
      add_stage(flow, keep(make_column_selection(wanted, present, context_), nullptr), node);
    }
  }

 private:
  // The offload's pipeline, and after it the CPU's for the same rows, which run only if it declines.
  Flow lower_offloaded(Offload& offload, const PlanNode& node) {
    Flow flow = start_flow(&offload, node);
    flow[0].offload = &offload;
    for (const PlanNode* input : offload.host_inputs()) {
      if (!lowered_.collected.contains(input)) lowered_.collected.emplace(input, collect(*input, nullptr, false));
      offload.provide(*input, lowered_.collected.at(input).rows->in_memory());
      flow[0].needs.push_back(lowered_.collected.at(input).job);
    }

    const std::size_t first_job = graph_.jobs.size();
    const std::size_t first_described = graph_.described.size();
    Backend* const backend = std::exchange(backend_, nullptr);
    for (Pipeline& pipeline : lower(node)) flow.emplace_back(std::move(pipeline)).source.standby_for = &offload;
    backend_ = backend;
    for (std::size_t i = first_job; i < graph_.jobs.size(); ++i) graph_.jobs[i].sink.standby_for = &offload;
    for (std::size_t i = first_described; i < graph_.described.size(); ++i) graph_.described[i].standby_for = &offload;
    return flow;
  }

  SharedRows collect(const PlanNode& input, const PlanNode* node, bool can_spill = true) {
    const ColumnList& columns = input.outputs;
    SpillableRows* rows =
        keep(std::make_unique<SpillableRows>(positions_of(columns, columns), "a shared subquery", context_, can_spill),
             node);
    return {rows, add_job(lower(input), rows, node), &columns};
  }

  Flow scan_rows(const SharedRows& shared, const ColumnList& wanted, const PlanNode* node) {
    Source* source = keep(shared.rows->scan(positions_of(wanted, *shared.columns)), node);
    return {{.source = {source, node}, .needs = {shared.job}}};
  }

  Flow lower(const Scan& scan, const PlanNode& node) {
    RepeatingSource* source = keep(make_table_scan(node, graph_.join_filters, scan_consumers_[&node], context_), &node);
    Flow flow = {{.source = {source, &node}, .repeating = source}};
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
  Flow lower(const Series& /*series*/, const PlanNode& node) { return extend(make_series(node, context_), node); }
  Flow lower(const Aggregate& /*grouping*/, const PlanNode& node) {
    std::unique_ptr<ZoneTotals> totals = ZoneTotals::make(node, context_);
    if (totals) scan_consumers_[node.inputs[0].get()].totals = totals.get();
    Flow flow = cut(make_aggregation(node, context_), node);
    if (totals) add_stage(flow, keep(std::move(totals), nullptr), nullptr);
    return flow;
  }
  Flow lower(const Sort& /*sort*/, const PlanNode& node) { return cut(make_sort(node, context_), node); }
  Flow lower(const TopN& /*top_n*/, const PlanNode& node) {
    const std::shared_ptr<TopNBound> bound = TopNBound::make(node, context_);
    if (bound) scan_consumers_[&bound->scan_node()].bound = bound;
    return cut(make_top_n(node, bound, context_), node);
  }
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

  BuiltJoin build_join(const Join& join, const PlanNode& node, bool can_spill) {
    if (const auto built = lowered_.joins.find(&node); built != lowered_.joins.end()) return built->second;
    HashJoin* hash_join =
        keep(make_hash_join(node, graph_.filter_demands, graph_.join_filters, can_spill, context_), &node);
    Job* build = add_job(lower(*node.inputs[1]), hash_join, &node);
    build->starves_consumers = [hash_join] { return hash_join->passes_no_row(); };
    for (const JoinKey& key : join.keys) {
      if (key.filter) graph_.filter_jobs[*key.filter] = build;
    }
    return {hash_join, build};
  }

  Flow lower(const Join& join, const PlanNode& node) {
    const auto [hash_join, build] = build_join(join, node, !is_recursion_step_);
    Flow flow = lower(*node.inputs[0]);
    add_stage(flow, hash_join, &node);
    if (Source* build_rows = hash_join->build_row_source()) flow.push_back({.source = {build_rows, &node}});
    if (Source* spilled = hash_join->spilled_row_source()) flow.push_back({.source = {spilled, &node}});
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
    lowered_.shares[share.id] = collect(*node.inputs[0], &node);
    Flow flow = lower(*node.inputs[1]);
    select_columns(flow, node.outputs, node.inputs[1]->outputs, &node);
    return flow;
  }

  Flow lower(const SharedScan& scan, const PlanNode& node) {
    const SharedRows& shared = lowered_.shares.at(scan.id);
    ColumnList own;
    for (const SharedColumn& column : scan.columns) own.push_back(column.column);
    ColumnList wanted;
    for (const std::size_t position : positions_of(node.outputs, own)) {
      wanted.push_back(scan.columns[position].definition);
    }
    return scan_rows(shared, wanted, &node);
  }

  Flow lower(const Recursion& recursion, const PlanNode& node) {
    auto working = std::make_unique<WorkingTable>();
    lowered_.working_tables[recursion.id] = working.get();
    lower_kept_parts(*node.inputs[1], recursion.id);
    const auto lower_step = [&context = context_, lowered = lowered_, &node](PipelineGraph& graph) {
      graph.root.pipelines = Lowering(context, graph, lowered).lower_rounds(node, 1);
    };
    RepeatingSource* source =
        keep(make_recursion(node, std::move(working), lower_rounds(node, 0), lower_step, graph_, context_), &node);
    return {{.source = {source, &node}, .repeating = source}};
  }

  Flow lower_rounds(const PlanNode& recursion, std::size_t input) {
    const PlanNode& operand = *recursion.inputs[input];
    Flow flow = lower(operand);
    select_columns(flow, recursion.as<Recursion>()->rounds.input_columns[input], operand.outputs, nullptr);
    return flow;
  }

  // Their jobs belong to this graph, so they outlast the rounds. Each runs when a round first needs it.
  void lower_kept_parts(const PlanNode& node, std::uint32_t recursion_id) {
    check_stack_space();
    if (node.kept_by == recursion_id) lowered_.collected.emplace(&node, collect(node, nullptr));
    if (node.kept_by) return;
    const auto* join = node.as<Join>();
    if (join && node.inputs[1]->kept_by == recursion_id && !JoinSpec(node, context_.columns).yields_build_rows()) {
      lowered_.joins.emplace(&node, build_join(*join, node, false));
      return lower_kept_parts(*node.inputs[0], recursion_id);
    }
    for (const PlanPtr& input : node.inputs) lower_kept_parts(*input, recursion_id);
  }

  Flow lower(const WorkingScan& scan, const PlanNode& node) {
    const WorkingTable& working = *lowered_.working_tables.at(scan.id);
    return start_flow(keep(make_round_scan(working, scan.columns, node.outputs, context_), &node), node);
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
  Backend* backend_;
  PipelineGraph& graph_;
  Lowered lowered_;
  std::unordered_map<const PlanNode*, ScanConsumer> scan_consumers_;  // By their scan.
  bool is_recursion_step_ = false;  // Its pipelines may run again, so their joins stay in memory.
};

}  // namespace

void lower_plan(const QueryPlan& plan, QueryContext& context, Backend* backend, PipelineGraph& graph) {
  // A backend would take all the rounds before it began, and they need not end.
  Lowering lowering(context, backend != nullptr && has_recursion(*plan.root) ? nullptr : backend, graph);
  graph.root.pipelines = lowering.lower(*plan.root);
  lowering.select_columns(graph.root.pipelines, plan.result, plan.root->outputs, nullptr);
}

}  // namespace tiercel
