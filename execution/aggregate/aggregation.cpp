#include "execution/aggregate/aggregation.h"

#include "execution/aggregate/aggregation_plan.h"
#include "execution/aggregate/grouping.h"

namespace tiercel {
namespace {

class AggregationSink final : public LocalSink {
 public:
  AggregationSink(const AggregationPlan& plan, const ColumnList& input, Grouping& main, std::deque<Grouping>& distincts)
      : plan_(plan),
        evaluator_(plan.expressions(), input, plan.main().context().evaluation()),
        arena_(plan.main().context().memory),
        main_(main.add_worker()) {
    for (Grouping& distinct : distincts) distincts_.push_back(&distinct.add_worker());
  }

  void consume(const Batch& batch) override {
    arena_.reset();
    evaluator_.evaluate(batch, values_, arena_);
    values_.row_count = keys_.row_count = batch.row_count;
    if (plan_.needs_first_pass()) main_.add_rows(0, values_, arena_);
    for (std::size_t i = 0; i < distincts_.size(); ++i) {
      keys_.columns.clear();
      for (const std::size_t column : plan_.distincts()[i].columns) keys_.columns.push_back(values_.columns[column]);
      distincts_[i]->add_rows(0, keys_, arena_);
    }
  }

  void end_morsel() override {
    arena_.reset();
    main_.end_morsel(arena_);
    for (LocalGrouping* distinct : distincts_) distinct->end_morsel(arena_);
  }

  void close() override {}

 private:
  const AggregationPlan& plan_;
  Evaluator evaluator_;
  Arena arena_;
  LocalGrouping& main_;
  std::vector<LocalGrouping*> distincts_;
  Batch values_;
  Batch keys_;
};

class AggregationStream final : public MorselStream {
 public:
  AggregationStream(const AggregationPlan& plan, std::unique_ptr<MorselStream> groups, bool is_spilled)
      : plan_(plan), groups_(std::move(groups)), is_spilled_(is_spilled), arena_(plan.main().context().memory) {}

  void start(std::size_t morsel) override { groups_->start(morsel); }

  bool next(Batch& batch) override try {
    if (!groups_->next(merged_)) return false;
    arena_.reset();
    plan_.finish(merged_, batch, arena_);
    if (is_spilled_) mark_transient(batch);
    return true;
  } catch (const Error& error) {
    rethrow_for_operator(error, "a grouping");
  }

 private:
  const AggregationPlan& plan_;
  std::unique_ptr<MorselStream> groups_;
  bool is_spilled_;
  Arena arena_;
  Batch merged_;
};

// One worker's way from the groups of a DISTINCT into the main grouping.
class DistinctPass {
 public:
  DistinctPass(const GroupingPlan& distinct, Source& source, bool is_spilled, std::size_t pass, LocalGrouping& main)
      : distinct_(distinct),
        stream_(source.open()),
        is_spilled_(is_spilled),
        pass_(pass),
        main_(main),
        arena_(distinct.context().memory) {
    rows_.columns.resize(distinct.codec().key_count());
  }

  void run(std::size_t morsel) {
    stream_->start(morsel);
    while (stream_->next(groups_)) {
      distinct_.context().check_interrupt();
      arena_.reset();
      rows_.row_count = groups_.row_count;
      for (std::size_t key = 0; key < rows_.columns.size(); ++key) {
        rows_.columns[key] = distinct_.key_values(key, groups_, arena_);
      }
      if (is_spilled_) mark_transient(rows_);
      main_.add_rows(pass_, rows_, arena_);
    }
    main_.end_morsel(arena_);
  }

 private:
  const GroupingPlan& distinct_;
  std::unique_ptr<MorselStream> stream_;
  bool is_spilled_;
  std::size_t pass_;
  LocalGrouping& main_;
  Arena arena_;
  Batch groups_;
  Batch rows_;
};

class Aggregation final : public Breaker {
 public:
  Aggregation(const PlanNode& node, QueryContext& context)
      : input_(node.inputs[0]->outputs), plan_(node, context), main_(plan_.main()) {
    for (const AggregationPlan::Distinct& distinct : plan_.distincts()) distincts_.emplace_back(distinct.grouping);
  }

  std::unique_ptr<LocalSink> open_local() override {
    return std::make_unique<AggregationSink>(plan_, input_, main_, distincts_);
  }

  void finish() override {
    for (std::size_t i = 0; i < distincts_.size(); ++i) run_distinct_pass(i);
    groups_ = main_.finish();
  }

  std::size_t prepare() override { return groups_->prepare(); }
  std::unique_ptr<MorselStream> open() override {
    return std::make_unique<AggregationStream>(plan_, groups_->open(), main_.budget().has_overflowed());
  }

  void describe(Details& details) const override {
    if (groups_) groups_->describe(details);
    std::uint64_t spilled_bytes = main_.budget().spilled_bytes();
    for (const Grouping& distinct : distincts_) spilled_bytes += distinct.budget().spilled_bytes();
    describe_spill(spilled_bytes, details);
  }

 private:
  void run_distinct_pass(std::size_t index) {
    const GroupingPlan& distinct = plan_.distincts()[index].grouping;
    Scheduler& scheduler = distinct.context().scheduler;
    const std::unique_ptr<Source> source = distincts_[index].finish();
    const bool is_spilled = distincts_[index].budget().has_overflowed();
    const std::size_t morsel_count = source->prepare();
    std::vector<std::optional<DistinctPass>> passes(std::min(morsel_count, scheduler.thread_count()));
    std::deque<LocalGrouping>& workers = main_.reuse_workers(passes.size());
    scheduler.parallel_for(morsel_count, [&](std::size_t morsel, std::size_t worker) {
      if (!passes[worker]) passes[worker].emplace(distinct, *source, is_spilled, index + 1, workers[worker]);
      passes[worker]->run(morsel);
    });
  }

  const ColumnList& input_;
  AggregationPlan plan_;
  Grouping main_;
  std::deque<Grouping> distincts_;  // They hold text that the main grouping points to.
  std::unique_ptr<Source> groups_;
};

}  // namespace

std::unique_ptr<Breaker> make_aggregation(const PlanNode& node, QueryContext& context) {
  return std::make_unique<Aggregation>(node, context);
}

}  // namespace tiercel
