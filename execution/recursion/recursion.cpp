#include "execution/recursion/recursion.h"

#include <algorithm>
#include <exception>

#include "execution/job_runner.h"
#include "execution/pipeline_cursor.h"
#include "execution/recursion/seen_rows.h"

namespace tiercel {
namespace {

// An instalment has more rounds as the recursion goes on, so that little is computed in vain under a LIMIT.
constexpr std::uint64_t kPastRoundsPerExtraRound = 8;
constexpr std::uint64_t kMaxRoundsAtOnce = kBatchRows;

bool can_run_again(const Pipeline& pipeline) {
  const auto keeps_no_state = [](const Step<Stage>& stage) {
    const PlanNode* node = stage.node;
    return node == nullptr || node->as<Filter>() || node->as<Project>() || node->as<Join>() || node->as<UnionAll>();
  };
  const PlanNode* source = pipeline.source.node;
  return source != nullptr && source->as<WorkingScan>() && std::ranges::all_of(pipeline.stages, keeps_no_state);
}

class RecursionSource final : public RepeatingSource {
 public:
  RecursionSource(const PlanNode& node, std::unique_ptr<WorkingTable> working, std::vector<Pipeline> first_round,
                  std::function<void(PipelineGraph&)> lower_step, PipelineGraph& graph, QueryContext& context)
      : working_(std::move(working)),
        first_round_(std::move(first_round)),
        lower_step_(std::move(lower_step)),
        graph_(graph),
        context_(context),
        columns_(node.as<Recursion>()->rounds.columns),
        rows_(std::make_unique<RoundBuffer>(columns_.size(), context)),
        earlier_rows_(std::make_unique<RoundBuffer>(columns_.size(), context)),
        scan_(make_round_scan(instalment_, columns_, node.outputs, context)) {
    if (node.as<Recursion>()->distinct) seen_.emplace(columns_, context);
  }

  std::size_t prepare() override {
    if (failure_) std::rethrow_exception(failure_);
    std::swap(rows_, earlier_rows_);
    rows_->clear();
    Cursors cursors;
    const std::uint64_t end = round_count_ + std::min(1 + round_count_ / kPastRoundsPerExtraRound, kMaxRoundsAtOnce);
    run_round(*earlier_rows_, cursors);
    std::size_t complete_batches = rows_->batches().size();
    try {
      while (has_more_ && round_count_ < end && !rows_->is_large()) {
        run_round(*rows_, cursors);
        complete_batches = rows_->batches().size();
      }
    } catch (const Error&) {
      // Nobody has asked for that round yet, and under a LIMIT nobody may.
      failure_ = std::current_exception();
    }
    instalment_.batches = rows_->batches().first(complete_batches);
    return scan_->prepare();
  }

  std::unique_ptr<MorselStream> open() override { return scan_->open(); }
  bool has_more() const override { return has_more_; }
  void describe(Details& details) const override { details.emplace_back("Rounds", std::to_string(round_count_)); }

 private:
  using Cursors = std::vector<std::unique_ptr<PipelineCursor>>;

  // `previous` ends with the round before.
  void run_round(const RoundBuffer& previous, Cursors& cursors) {
    context_.check_interrupt();
    const std::size_t first_batch = rows_->batches().size();
    if (round_count_ == 0) {
      run_job(first_round_, graph_);
    } else {
      // A copy, since the buffer's batches move as it grows.
      const std::span<const Batch> last_round = previous.batches().subspan(last_round_start_);
      working_batches_.assign(last_round.begin(), last_round.end());
      working_->batches = working_batches_;
      run_step(cursors);
    }
    if (seen_) rows_->filter(first_batch, seen_->add(rows_->batches().subspan(first_batch)));
    last_round_start_ = first_batch;
    has_more_ = rows_->batches().size() > first_batch;
    ++round_count_;
  }

  void run_step(Cursors& cursors) {
    if (!step_) {
      step_ = std::make_unique<PipelineGraph>();
      step_->profiler = graph_.profiler;
      lower_step_(*step_);
      reuses_step_ = step_->jobs.empty() && std::ranges::all_of(step_->root.pipelines, can_run_again) &&
                     context_.optimizations.enabled("reuse_round_pipelines");
    }
    if (reuses_step_ && is_small_round(working_->batches)) return run_small_step(cursors);
    run_job(step_->root.pipelines, *step_);
    if (!reuses_step_) step_.reset();
  }

  void run_small_step(Cursors& cursors) {
    const std::vector<Pipeline>& pipelines = step_->root.pipelines;
    JobRunner runner(*step_, context_, graph_.profiler);
    cursors.resize(pipelines.size());
    for (std::size_t i = 0; i < pipelines.size(); ++i) {
      const std::size_t morsel_count = runner.prepare(pipelines[i]);
      for (std::size_t morsel = 0; morsel < morsel_count; ++morsel) {
        if (!cursors[i]) cursors[i] = std::make_unique<PipelineCursor>(pipelines[i], context_, graph_.profiler);
        cursors[i]->start(morsel);
        while (const Batch* batch = cursors[i]->next()) rows_->append(*batch);
      }
    }
  }

  void run_job(const std::vector<Pipeline>& pipelines, PipelineGraph& graph) {
    rows_->append_from([&](Sink& sink) {
      Job job{.pipelines = pipelines, .sink = {&sink, nullptr}};
      JobRunner(graph, context_, graph_.profiler).run(job);
    });
  }

  std::unique_ptr<WorkingTable> working_;
  std::vector<Pipeline> first_round_;
  std::function<void(PipelineGraph&)> lower_step_;
  PipelineGraph& graph_;
  QueryContext& context_;
  const ColumnList& columns_;

  std::unique_ptr<RoundBuffer> rows_;          // Of this instalment.
  std::unique_ptr<RoundBuffer> earlier_rows_;  // Of the one before.
  std::size_t last_round_start_ = 0;
  std::vector<Batch> working_batches_;
  std::optional<SeenRows> seen_;
  WorkingTable instalment_;
  std::unique_ptr<Source> scan_;

  std::unique_ptr<PipelineGraph> step_;
  bool reuses_step_ = false;
  std::uint64_t round_count_ = 0;
  bool has_more_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<RepeatingSource> make_recursion(const PlanNode& node, std::unique_ptr<WorkingTable> working,
                                                std::vector<Pipeline> first_round,
                                                std::function<void(PipelineGraph&)> lower_step, PipelineGraph& graph,
                                                QueryContext& context) {
  return std::make_unique<RecursionSource>(node, std::move(working), std::move(first_round), std::move(lower_step),
                                           graph, context);
}

}  // namespace tiercel
