#include "execution/join/hash_join.h"

#include "execution/join/probe.h"
#include "execution/projector.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class BuildSink final : public LocalSink {
 public:
  BuildSink(const JoinSpec& spec, BuildRows& rows, QueryContext& context)
      : spec_(spec),
        rows_(rows),
        collector_(rows, context.memory),
        projector_(spec.kept, spec.build_input, context),
        arena_(context.memory) {}

  void begin_morsel(std::size_t sequence) override { sequence_ = sequence; }

  void consume(const Batch& input) override {
    arena_.reset();
    projector_.project(input, kept_, arena_);
    const std::size_t row_count = kept_.row_count;
    auto* mask = arena_.allocate<std::uint64_t>(mask_words(row_count));
    fill_mask(mask, row_count);
    for (std::size_t key = 0; key < spec_.keys.size(); ++key) {
      if (!spec_.keys[key].nulls_equal) drop_nulls(kept_.columns[spec_.key_positions[key]], row_count, mask);
    }
    if (count_set_bits(mask, row_count) == row_count) return collector_.add(kept_, sequence_, true, arena_);

    add_selected(mask, true);
    if (spec_.keeps_unmatched_build_rows() || spec_.null_aware) {
      auto* others = arena_.allocate<std::uint64_t>(mask_words(row_count));
      fill_mask(others, row_count);
      for (std::size_t i = 0; i < mask_words(row_count); ++i) others[i] &= ~mask[i];
      add_selected(others, false);
    }
  }

  void close() override { rows_.adopt(std::move(collector_)); }

 private:
  void add_selected(const std::uint64_t* mask, bool matchable) {
    if (count_set_bits(mask, kept_.row_count) == 0) return;
    selected_ = kept_;
    filter_batch(selected_, mask, arena_);
    collector_.add(selected_, sequence_, matchable, arena_);
  }

  const JoinSpec& spec_;
  BuildRows& rows_;
  BuildRows::Collector collector_;
  Projector projector_;
  Arena arena_;
  Batch kept_;
  Batch selected_;
  std::size_t sequence_ = 0;
};

class HashJoinOperator final : public HashJoin {
 public:
  HashJoinOperator(const PlanNode& node, const FilterDemands& demands, JoinFilters& filters, QueryContext& context)
      : node_(node),
        demands_(demands),
        filters_(filters),
        context_(context),
        spec_(node, context.columns),
        table_(spec_, context) {
    if (spec_.yields_build_rows()) build_row_source_ = make_build_row_source(spec_, table_, context);
  }

  std::unique_ptr<LocalSink> open_local() override {
    return std::make_unique<BuildSink>(spec_, table_.rows(), context_);
  }
  void finish() override { table_.seal(node_.inputs[0]->estimated_rows, demands_, filters_); }

  std::unique_ptr<BatchStream> open(BatchStream& input) override { return open_probe(input, spec_, table_, context_); }
  Source* build_row_source() override { return build_row_source_.get(); }

  bool passes_no_row() const override {
    const JoinKind kind = spec_.kind;
    const bool keeps_unmatched_probe_rows = kind == JoinKind::kLeft || kind == JoinKind::kFull ||
                                            kind == JoinKind::kAnti || kind == JoinKind::kMark ||
                                            kind == JoinKind::kSingle || kind == JoinKind::kAsOf;
    return table_.rows().row_count() == 0 && !keeps_unmatched_probe_rows;
  }

  void describe(Details& details) const override {
    if (table_.index() == nullptr) return;
    details.emplace_back("Index",
                         fmt::format("{} of {} rows", table_.index()->name(), table_.rows().matchable_count()));
    if (table_.ranges() != nullptr) details.emplace_back("Order", table_.ranges()->name());
  }

 private:
  const PlanNode& node_;
  const FilterDemands& demands_;
  JoinFilters& filters_;
  QueryContext& context_;
  JoinSpec spec_;
  JoinTable table_;
  std::unique_ptr<Source> build_row_source_;
};

}  // namespace

std::unique_ptr<HashJoin> make_hash_join(const PlanNode& node, const FilterDemands& demands, JoinFilters& filters,
                                         QueryContext& context) {
  return std::make_unique<HashJoinOperator>(node, demands, filters, context);
}

}  // namespace tiercel
