#include "execution/join/hash_join.h"

#include "execution/join/probe.h"
#include "execution/join/spilled_join.h"

namespace tiercel {
namespace {

// A probe, with the stream that it reads.
class SplitProbe final : public BatchStream {
 public:
  SplitProbe(std::unique_ptr<BatchStream> input, const JoinSpec& spec, const JoinTable& table, QueryContext& context)
      : input_(std::move(input)), probe_(open_probe(*input_, spec, table, context)) {}

  bool next(Batch& batch) override { return probe_->next(batch); }

 private:
  std::unique_ptr<BatchStream> input_;
  std::unique_ptr<BatchStream> probe_;
};

bool numbers_rows(const PlanNode& input, const Expression& key) {
  const PlanNode* node = &input;
  while (node->as<Project>() || node->as<Filter>()) node = node->inputs[0].get();
  const auto* window = node->as<Window>();
  return window && window->partition.empty() && window->order.empty() && key.kind == ExpressionKind::kColumn &&
         std::ranges::count(window->outputs, key.column, &WindowOutput::column) != 0;
}

// The rows of a positional join must keep their order, which spilling would not.
bool pairs_by_position(const PlanNode& node) {
  return std::ranges::any_of(node.as<Join>()->keys, [&](const JoinKey& key) {
    return numbers_rows(*node.inputs[0], *key.left) && numbers_rows(*node.inputs[1], *key.right);
  });
}

class HashJoinOperator final : public HashJoin {
 public:
  HashJoinOperator(const PlanNode& node, const FilterDemands& demands, JoinFilters& filters, bool can_spill,
                   QueryContext& context)
      : node_(node),
        demands_(demands),
        filters_(filters),
        context_(context),
        spec_(node, context.columns),
        footprint_(spec_, context.columns, node.inputs[1]->estimated_rows),
        budget_("a join", context, can_spill && !pairs_by_position(node)),
        table_(spec_, context) {
    if (spec_.yields_build_rows()) build_row_source_ = make_build_row_source(spec_, table_, context);
  }

  std::unique_ptr<LocalSink> open_local() override { return std::make_unique<BuildSink>(*this); }

  void finish() override {
    const double probe_rows = node_.inputs[0]->estimated_rows;
    if (!spilled_) claim_for_index();
    if (budget_.has_overflowed()) {
      std::vector<BuildRows::Collector> collectors = table_.rows().take_collectors();
      context_.scheduler.parallel_for(collectors.size(), [&](std::size_t i, std::size_t) { spill(collectors[i]); });
      spilled_->seal(table_, probe_rows, demands_, filters_);
    } else {
      table_.seal(probe_rows, demands_, filters_);
      budget_.keep_only(table_.rows().row_count() * footprint_.lasting_row_bytes() + table_.rows().text_bytes());
    }
    index_name_ = table_.index()->name();
    if (table_.ranges() != nullptr) order_name_ = table_.ranges()->name();
  }

  std::unique_ptr<BatchStream> open(BatchStream& input) override {
    if (!spilled_) return open_probe(input, spec_, table_, context_);
    return std::make_unique<SplitProbe>(spilled_->open_resident_rows(input), spec_, table_, context_);
  }

  Source* build_row_source() override { return build_row_source_.get(); }
  Source* spilled_row_source() override { return budget_.can_spill() ? &spilled_rows_ : nullptr; }
  bool passes_no_row() const override { return !table_.whole_side().has_rows && !spec_.keeps_unmatched_probe_rows(); }

  void describe(Details& details) const override {
    if (index_name_.empty()) return;
    details.emplace_back("Index", fmt::format("{} of {} rows", index_name_, table_.rows().matchable_count()));
    if (!order_name_.empty()) details.emplace_back("Order", order_name_);
    describe_spill(budget_.spilled_bytes(), details);
  }

 private:
  class BuildSink final : public LocalSink {
   public:
    explicit BuildSink(HashJoinOperator& join)
        : join_(join),
          collector_(join.table_.rows(), join.context_.memory),
          projector_(join.spec_.kept, join.spec_.build_input, join.context_),
          arena_(join.context_.memory) {}

    void begin_morsel(std::size_t sequence) override { sequence_ = sequence; }

    void consume(const Batch& input) override {
      arena_.reset();
      projector_.project(input, kept_, arena_);
      for_each_kept_part(join_.spec_, kept_, arena_, [&](const Batch& rows, bool matchable) { add(rows, matchable); });
    }

    void close() override {
      join_.collected_rows_ += collected_rows_;
      if (writer_ == nullptr) join_.table_.rows().adopt(std::move(collector_));
    }

   private:
    void add(const Batch& rows, bool matchable) {
      if (writer_ != nullptr) return join_.spilled_->add_build_rows(rows, *writer_, arena_);
      const std::size_t text_before = collector_.text_bytes();
      collector_.add(rows, sequence_, matchable, arena_);
      collected_rows_ += rows.row_count;
      // Each column of a batch has a header and padding, which matter when batches are thin.
      const std::size_t bytes = rows.row_count * join_.footprint_.peak_row_bytes() + collector_.text_bytes() -
                                text_before + (rows.columns.size() + 1) * 2 * kSimdPadding;
      if (!join_.budget_.claim(bytes)) writer_ = &join_.spill(collector_);
    }

    HashJoinOperator& join_;
    BuildRows::Collector collector_;
    BufferedPartitionWriter* writer_ = nullptr;  // Takes the collector's place once the join has overflowed.
    Projector projector_;
    Arena arena_;
    Batch kept_;
    std::size_t sequence_ = 0;
    std::size_t collected_rows_ = 0;
  };

  // It is prepared after the last probe, whether or not the join has spilled.
  class SpilledRows final : public Source {
   public:
    explicit SpilledRows(HashJoinOperator& join) : join_(join) {}

    std::size_t prepare() override {
      join_.release_table();
      return join_.spilled_ ? join_.spilled_->prepare() : 0;
    }
    std::unique_ptr<MorselStream> open() override { return join_.spilled_->open(); }

   private:
    HashJoinOperator& join_;
  };

  // Fewer rows than were expected may be too sparse for a dense index.
  void claim_for_index() {
    const std::size_t expected_row_bytes = footprint_.peak_row_bytes();
    footprint_ = JoinFootprint(spec_, context_.columns, static_cast<double>(collected_rows_));
    budget_.claim(collected_rows_ * (std::max(footprint_.peak_row_bytes(), expected_row_bytes) - expected_row_bytes));
  }

  // Returns the writer that took the rows.
  BufferedPartitionWriter& spill(BuildRows::Collector& collector) {
    std::call_once(spill_once_, [&] { spilled_.emplace(spec_, JoinFootprint(spec_, context_.columns), budget_); });
    BufferedPartitionWriter& writer = spilled_->borrow_writer();
    Arena scratch(context_.memory);
    collector.drain([&](const Batch& rows) {
      context_.check_interrupt();
      scratch.reset();
      spilled_->add_build_rows(rows, writer, scratch);
    });
    return writer;
  }

  // A small table stays, since a later scan might still profit from its filters.
  void release_table() {
    constexpr std::size_t kSmallShareOfLimit = 64;
    if (!spilled_ && budget_.claimed_bytes() < context_.memory.limit_bytes() / kSmallShareOfLimit) return;
    for (const JoinKey& key : spec_.keys) {
      if (key.filter) filters_.erase(*key.filter);
    }
    table_.release();
    if (spilled_) spilled_->release_filters();
    budget_.keep_only(table_.rows().text_bytes());
  }

  const PlanNode& node_;
  const FilterDemands& demands_;
  JoinFilters& filters_;
  QueryContext& context_;
  JoinSpec spec_;
  JoinFootprint footprint_;
  OperatorBudget budget_;
  JoinTable table_;
  std::unique_ptr<Source> build_row_source_;
  std::atomic<std::size_t> collected_rows_ = 0;
  std::once_flag spill_once_;
  std::optional<SpilledJoin> spilled_;
  SpilledRows spilled_rows_{*this};
  std::string index_name_;
  std::string order_name_;
};

}  // namespace

std::unique_ptr<HashJoin> make_hash_join(const PlanNode& node, const FilterDemands& demands, JoinFilters& filters,
                                         bool can_spill, QueryContext& context) {
  return std::make_unique<HashJoinOperator>(node, demands, filters, can_spill, context);
}

}  // namespace tiercel
