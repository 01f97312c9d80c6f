// Drives any TableSource: prunes its morsels by their bounds, filters each into a mask, and reads the output columns
// for the survivors only, in full batches.
#include "execution/scan/table_scan.h"

#include <algorithm>
#include <mutex>

#include "common/interruption.h"
#include "common/size_text.h"
#include "execution/scan/index_keys.h"
#include "execution/scan/morsel_filter.h"
#include "execution/scan/morsel_pruning.h"
#include "execution/scan/selection_cursor.h"
#include "execution/scan/zone_totals.h"
#include "types/filtering_scan.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// A source with more morsels than this, such as a vast range(), is pruned only as it is read.
constexpr std::size_t kMaxListedMorsels = std::size_t{1} << 20;

class TableScan final : public RepeatingSource {
 public:
  TableScan(const PlanNode& node, const JoinFilters& join_filters, ScanConsumer consumer, QueryContext& context)
      : scan_(*node.as<Scan>()),
        join_filters_(join_filters),
        bound_(std::move(consumer.bound)),
        totals_(consumer.totals),
        context_(context),
        arena_(context.memory) {
    for (const ColumnId output : node.outputs) {
      const auto found = std::ranges::find(scan_.columns, output, &ScanColumn::column);
      TIERCEL_CHECK(found != scan_.columns.end());
      outputs_.push_back(found->source_index);
    }
  }

  std::size_t prepare() override {
    if (instalments_ != nullptr) return next_instalment();
    ScanOptions options = {.thread_count = context_.scheduler.thread_count(), .memory = &context_.memory};
    for (const ScanColumn& column : scan_.columns) options.columns.push_back(column.source_index);
    source_ = scan_.source->scan(options);
    const std::size_t morsel_count = source_->morsel_count();
    instalments_ = dynamic_cast<InstalmentScan*>(source_.get());
    if (morsel_count != 0) total_row_groups_ = source_->row_group_of(morsel_count - 1) + 1;
    if ((morsel_count == 0 && instalments_ == nullptr) || joins_nothing()) return 0;

    conditions_ = make_scan_conditions(scan_, join_filters_, context_, arena_);
    offer_filters();
    const bool is_listed = instalments_ == nullptr && morsel_count <= kMaxListedMorsels;
    if (is_listed) list_morsels();
    if (bound_) conditions_.insert(conditions_.begin(), bound_->condition());
    counts_.resize(conditions_.size());
    if (instalments_ != nullptr) return next_instalment();
    return is_listed ? morsels_.size() : morsel_count;
  }

  bool has_more() const override { return instalments_ != nullptr && instalments_->has_more(); }

  std::unique_ptr<MorselStream> open() override { return std::make_unique<Stream>(*this); }

  void describe(Details& details) const override {
    std::vector<std::size_t> read = read_row_groups_;
    std::ranges::sort(read);
    const auto read_count = std::unique(read.begin(), read.end()) - read.begin();
    details.emplace_back("Row Groups", fmt::format("{}/{}", read_count, total_row_groups_));
    if (const std::optional<ScannedBytes> bytes = source_ ? source_->scanned_bytes() : std::nullopt) {
      details.emplace_back("Bytes", fmt::format("{}/{}", size_text(bytes->read), size_text(bytes->total)));
    }
    if (totalled_morsels_ != 0) details.emplace_back("Answered by Zone Maps", std::to_string(totalled_morsels_));
    if (!server_filters_.empty()) details.emplace_back("Server Filters", server_filters_);
    if (indexed_) details.emplace_back("Index", describe_index());
    for (std::size_t i = 0; i < conditions_.size(); ++i) {
      if (!conditions_[i].from_join || conditions_[i].keys) continue;
      details.emplace_back(
          bound_ && i == 0 ? "Top-N Bound" : "Join Filter",
          fmt::format("{} removed {} of {} rows tested", context_.columns[conditions_[i].columns[0].column].name,
                      counts_[i].removed_rows, counts_[i].tested_rows));
    }
  }

 private:
  class Stream final : public MorselStream {
   public:
    explicit Stream(TableScan& scan)
        : scan_(scan),
          reader_(scan.source_->make_reader()),
          own_conditions_(scan.bound_ ? scan.conditions_ : std::vector<ScanCondition>{}),
          filter_(scan.bound_ ? own_conditions_ : scan.conditions_, *reader_, scan.context_),
          arena_(scan.context_.memory) {}

    ~Stream() override {
      const std::scoped_lock lock(scan_.mutex_);
      for (std::size_t i = 0; i < scan_.counts_.size(); ++i) {
        scan_.counts_[i].tested_rows += filter_.counts(i).tested_rows;
        scan_.counts_[i].removed_rows += filter_.counts(i).removed_rows;
      }
    }

    void start(std::size_t index) override {
      const InterruptScope interrupt_scope(scan_.context_.interrupted);  // For a source that waits for a server.
      const std::size_t morsel = scan_.morsel_at(index);
      cursor_ = {};
      if (scan_.bound_) own_conditions_[0] = scan_.bound_->condition();
      if (!filter_.judge(morsel)) return;
      scan_.note_read(morsel);
      const std::size_t row_count = reader_->open(morsel);
      cursor_ = {filter_.run(row_count), row_count};
    }

    bool next(Batch& batch) override {
      const InterruptScope interrupt_scope(scan_.context_.interrupted);
      arena_.reset();
      RowSelection selection;
      const bool backwards = scan_.scan_.backwards;
      if (!(backwards ? cursor_.previous(selection, arena_) : cursor_.next(selection, arena_))) return false;
      batch.row_count = selection.count;
      batch.columns.resize(scan_.outputs_.size());
      for (std::size_t i = 0; i < scan_.outputs_.size(); ++i) {
        batch.columns[i] = reader_->read(scan_.outputs_[i], selection, arena_);
      }
      if (backwards) reverse_rows(batch);
      return true;
    }

   private:
    void reverse_rows(Batch& batch) {
      auto* rows = arena_.allocate<RowIndex>(batch.row_count);
      for (std::size_t i = 0; i < batch.row_count; ++i) rows[i] = static_cast<RowIndex>(batch.row_count - 1 - i);
      for (Vector& column : batch.columns) column = gather(column, rows, batch.row_count, arena_);
    }

    TableScan& scan_;
    std::unique_ptr<MorselReader> reader_;
    std::vector<ScanCondition> own_conditions_;  // A copy, if a top-N's bound changes the first for each morsel.
    MorselFilter filter_;
    SelectionCursor cursor_;
    Arena arena_;
  };

  std::size_t next_instalment() {
    context_.check_interrupt();
    first_row_group_ = total_row_groups_;
    instalments_->advance();
    total_row_groups_ += instalments_->morsel_count();
    return instalments_->morsel_count();
  }

  bool joins_nothing() const {
    return std::ranges::any_of(scan_.join_filters, [&](const ScanJoinFilter& wanted) {
      const auto found = join_filters_.find(wanted.filter);
      return found != join_filters_.end() && found->second.no_keys;
    });
  }

  void offer_filters() {
    auto* filtering = dynamic_cast<FilteringScan*>(source_.get());
    if (filtering == nullptr || !context_.optimizations.enabled("server_filters")) return;
    for (const ScanCondition& condition : conditions_) {
      if (condition.filter) filtering->offer_filter(condition.columns[0].source_index, *condition.filter);
    }
    server_filters_ = filtering->describe_filters();
  }

  bool try_index() {
    const std::vector<ColumnKeys> keys = find_index_keys(scan_, *source_, context_, arena_);
    if (keys.empty() || !context_.optimizations.enabled("index_scans")) return false;
    indexed_ = source_->search_index(keys);
    if (indexed_) morsels_ = std::move(indexed_->morsels);
    return indexed_.has_value();
  }

  // "(a, b) found 3 rows"
  std::string describe_index() const {
    std::string names;
    for (const std::size_t column : indexed_->columns)
      names += (names.empty() ? "" : ", ") + scan_.source->schema()[column].name;
    return fmt::format("({}) found {} row{}", names, indexed_->row_count, indexed_->row_count == 1 ? "" : "s");
  }

  void list_morsels() {
    const bool has_use_for_bounds = !conditions_.empty() || !scan_.join_filters.empty() || bound_ || totals_ != nullptr;
    const std::unique_ptr<MorselReader> reader =
        has_use_for_bounds && context_.optimizations.enabled("zone_maps") ? source_->make_reader() : nullptr;
    if (!try_index()) {
      PrunedMorsels pruned = PrunedMorsels::all(source_->morsel_count());
      if (reader) prune(*reader, pruned);
      morsels_ = source_->refine(std::move(pruned.morsels));
    }
    if (scan_.backwards) std::ranges::reverse(morsels_);
    if (reader && bound_) bound_->put_best_first(*reader, morsels_);
  }

  void prune(MorselReader& reader, PrunedMorsels& pruned) {
    prune_morsels(conditions_, reader, context_, pruned);
    const std::vector<ScanCondition> keys =
        list_join_keys(scan_, join_filters_, reader, pruned.morsels, context_, arena_);
    prune_morsels(keys, reader, context_, pruned);
    conditions_.insert(conditions_.begin(), keys.begin(), keys.end());
    if (totals_ != nullptr) totalled_morsels_ = totals_->take(reader, pruned);
  }

  std::size_t morsel_at(std::size_t index) const {
    if (!morsels_.empty()) return morsels_[index];
    return scan_.backwards ? source_->morsel_count() - 1 - index : index;
  }

  void note_read(std::size_t morsel) {
    const std::size_t row_group = first_row_group_ + source_->row_group_of(morsel);
    const std::scoped_lock lock(mutex_);
    if (read_row_groups_.empty() || read_row_groups_.back() != row_group) read_row_groups_.push_back(row_group);
  }

  const Scan& scan_;
  const JoinFilters& join_filters_;
  std::shared_ptr<TopNBound> bound_;
  ZoneTotals* totals_;
  QueryContext& context_;
  Arena arena_;
  std::vector<std::size_t> outputs_;  // As the source numbers its columns.
  std::unique_ptr<SourceScan> source_;
  InstalmentScan* instalments_ = nullptr;  // The source, if it is one.
  std::size_t first_row_group_ = 0;        // Of the instalment.
  std::vector<ScanCondition> conditions_;
  std::vector<std::size_t> morsels_;  // Those to read. Empty if there are too many to list.
  std::size_t total_row_groups_ = 0;
  std::size_t totalled_morsels_ = 0;
  std::optional<IndexedMorsels> indexed_;
  std::string server_filters_;

  std::mutex mutex_;
  std::vector<ConditionCounts> counts_;       // Guarded by mutex_.
  std::vector<std::size_t> read_row_groups_;  // Guarded by mutex_. It may have repeats.
};

}  // namespace

std::unique_ptr<RepeatingSource> make_table_scan(const PlanNode& node, const JoinFilters& join_filters,
                                                 ScanConsumer consumer, QueryContext& context) {
  return std::make_unique<TableScan>(node, join_filters, std::move(consumer), context);
}

}  // namespace tiercel
