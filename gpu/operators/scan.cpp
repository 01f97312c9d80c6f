#include "gpu/operators/scan.h"

#include <algorithm>

#include "gpu/operators/key_set.h"
#include "gpu/operators/zone_pruning.h"
#include "optimizer/support/expressions.h"

namespace tiercel::gpu {
namespace {

// Source text for the least and the greatest value that can pass.
struct TileBound {
  ColumnId column;
  std::function<std::string(KernelWriter&)> write;
};

class TableFeed final : public Feed {
 public:
  TableFeed(const Scan& scan, std::shared_ptr<const DeviceTable> table, Scheduler& scheduler)
      : scan_(scan), table_(std::move(table)), source_columns_(source_columns(scan)) {
    for (const std::size_t column : source_columns_) shapes_.push_back(table_->shape(column, &scheduler));
  }

  void add_bound(TileBound bound) { bounds_.push_back(std::move(bound)); }

  void write_tile(KernelWriter& writer) override {
    const std::string tiles = writer.at_launch("UInt32", [this] { return slice_.tiles_per_row_group; });
    row_groups_ = writer.at_launch("const RowGroupView*", [this] { return slice_.row_groups; });
    writer.open("TIERCEL_INLINE static UInt32 size(const PipelineArguments& arguments, UInt64 number)");
    writer.line("return rows_in_tile({0}[UInt32(number) / {1}], UInt32(number) % {1});", row_groups_, tiles);
    writer.close();

    writer.line("const UInt32 group = UInt32(number) / {};", tiles);
    writer.line("const UInt32 tile = UInt32(number) % {};", tiles);
    for (std::size_t i = 0; i < shapes_.size(); ++i) {
      const std::string segments = writer.at_launch("const SegmentView*", [this, i] { return slice_.columns[i]; });
      writer.line("const ColumnTile<{}> c{}{{{}[group], tile}};", shapes_[i], i, segments);
    }

    writer.open("TIERCEL_INLINE bool may_match() const");
    std::string all = "true";
    for (const TileBound& bound : bounds_) {
      all = both(all, fmt::format("c{}.may_overlap({})", position_of(bound.column), bound.write(writer)));
    }
    writer.line("return {};", all);
    writer.close();
  }

  void bind_row(KernelWriter& writer) override {
    for (std::size_t i = 0; i < shapes_.size(); ++i) {
      writer.define(scan_.columns[i].column,
                    [this, &writer, i] { return read(writer, i, "row", fmt::format("c{}.is_valid(row)", i), "true"); });
    }
  }

  void bind_run(KernelWriter& writer, const ColumnList& columns) override {
    for (const ColumnId column : columns) {
      const std::size_t i = position_of(column);
      const std::string run = writer.let("auto", fmt::format("c{}.load_run(first_row)", i));
      const std::string valid = writer.let("UInt32", fmt::format("c{}.valid_run(first_row)", i));
      writer.define(column, [this, &writer, i, run, valid] {
        return read(writer, i, run + ", i", fmt::format("({} >> i & 1) != 0", valid), "alive");
      });
    }
  }

  void write_sieve_start(KernelWriter& writer) override {
    if (table_->has_deleted_rows())
      writer.line("mask &= TileBits({}[group].visible, tile).run(first_row);", row_groups_);
  }

  bool is_stored() const override { return true; }
  const Pins& pins() const override { return slice_.pins; }

  std::optional<Piece> next(Run& run) override {
    while (true) {
      if (const std::optional<Piece> piece = pieces_.next(run)) return piece;
      slice_ = {};
      if (next_row_group_ >= table_->row_group_count()) {
        next_row_group_ = 0;
        return std::nullopt;
      }
      open_slice(run);
    }
  }

 private:
  std::size_t position_of(ColumnId column) const {
    return static_cast<std::size_t>(std::ranges::find(scan_.columns, column, &ScanColumn::column) -
                                    scan_.columns.begin());
  }

  Scalar read(KernelWriter& writer, std::size_t i, std::string_view place, std::string_view valid,
              std::string exists) const {
    const ColumnLayout layout = writer.columns()[scan_.columns[i].column].layout();
    const Form form = form_of(layout);
    std::string value = fmt::format("c{}.{}<{}>({})", i, is_real(form) ? "real" : "integer", type_name(form), place);
    if (form == Form::kText) value = fmt::format("c{}.text({})", i, place);
    if (form == Form::kCode) value = Scalar{form, fmt::format("c{}.id({})", i, place), std::move(exists)}.or_zero();
    return {form, writer.let(type_name(form), value), layout.nullable ? writer.let("bool", valid) : "true",
            layout.dictionary};
  }

  void open_slice(Run& run) {
    QueryContext& query = run.query();
    if (next_row_group_ == 0) run.counts().stored_rows += scan_.source->exact_row_count().value_or(0);
    SliceRequest request = slice_request(source_columns_, run.device());
    request.scheduler = &query.scheduler;
    // Only a table that streams asks which row groups are wanted.
    const auto is_wanted = [&](std::size_t row_group) -> bool {
      if (wanted_.empty()) wanted_ = unpruned_row_groups(scan_, table_->row_group_count(), query);
      return wanted_[row_group];
    };
    slice_ = table_->next_slice(request, next_row_group_, is_wanted, [&] { query.check_interrupt(); });
    run.counts().column_bytes += slice_.uploaded_bytes;
    run.counts().files.add(slice_.files);
    pieces_.start(std::uint64_t{slice_.row_group_count} * slice_.tiles_per_row_group * kTileRows);
  }

  const Scan& scan_;
  std::shared_ptr<const DeviceTable> table_;
  std::vector<std::size_t> source_columns_;
  std::vector<ColumnShape> shapes_;
  std::vector<TileBound> bounds_;
  std::string row_groups_;  // In the kernel that is being written.

  std::vector<bool> wanted_;
  std::size_t next_row_group_ = 0;
  TableSlice slice_;
  PieceCursor pieces_;
};

void add_bound(TableFeed& feed, const ExprPtr& condition) {
  const std::optional<ColumnComparison> comparison = as_column_comparison(condition);
  if (!comparison || !comparison->constant->type().is_integral()) return;
  const IntegerRange range = passing_range(*comparison).intersect(lane_range(Lane::kInt64));
  if (range.empty()) return;
  feed.add_bound({comparison->column, [range](KernelWriter& writer) {
                    const std::string min = writer.integer(Form::kInt64, range.min);
                    return min + ", " + writer.integer(Form::kInt64, range.max);
                  }});
}

// The most selective first.
void add_join_filters(Planning& planning, const Scan& scan, TableFeed& feed, Chain& chain) {
  std::vector<std::pair<double, SieveTest>> tests;
  for (const auto& [filter, column] : scan.join_filters) {
    const auto found = planning.key_sets.find(filter);
    const ValueFacts& facts = planning.columns[column].facts;
    if (found == planning.key_sets.end() || form_of(facts.range) == Form::kInt128) continue;
    const std::shared_ptr<const KeySet>& keys = found->second;
    const ScanColumn& stored = *std::ranges::find(scan.columns, column, &ScanColumn::column);
    const double distinct_count =
        planning.statistics.of(scan, stored).distinct_count.value_or(static_cast<double>(facts.range.span()) + 1);
    const auto view = [keys, distinct_count](KernelWriter& writer) {
      return writer.at_launch("KeySetView", [keys, distinct_count] { return keys->view(distinct_count); });
    };
    const auto passes = [view, id = column](KernelWriter& writer) {
      const Scalar key = writer.column(id);
      return fmt::format("contains({}, {}, {})", view(writer), key.value, both("alive", key.valid));
    };
    const auto applies = [view](KernelWriter& writer) { return fmt::format("({}.bits != nullptr)", view(writer)); };
    tests.emplace_back(keys->estimated_rows() / distinct_count, SieveTest{{column}, passes, applies});
    if (planning.optimizations.enabled("zone_maps")) {
      feed.add_bound({column, [view](KernelWriter& writer) { return fmt::format("{0}.min, {0}.max", view(writer)); }});
    }
  }
  std::ranges::stable_sort(tests, {}, &std::pair<double, SieveTest>::first);
  for (auto& [share, test] : tests) chain.sieve_tests.push_back(std::move(test));
}

}  // namespace

std::vector<std::size_t> source_columns(const Scan& scan) {
  std::vector<std::size_t> columns;
  for (const ScanColumn& column : scan.columns) columns.push_back(column.source_index);
  return columns;
}

SliceRequest slice_request(std::span<const std::size_t> columns, const Device& device) {
  return {.columns = columns, .working_bytes = device.available_bytes() / 4};
}

Chain plan_scan(Planning& planning, const Scan& scan, std::shared_ptr<const DeviceTable> table, Scheduler& scheduler) {
  if (scan.backwards) throw NotOnDevice("a scan from the last row");
  const auto feed = std::make_shared<TableFeed>(scan, std::move(table), scheduler);
  ChainList chains = {{.feed = feed, .max_rows = scan.source->exact_row_count().value_or(kUnboundedRows)}};
  add_join_filters(planning, scan, *feed, chains[0]);

  ExprList conditions;
  for (const ExprPtr& filter : scan.filters) append_conjuncts(filter, conditions);
  // As on the CPU, those that can fail come last.
  std::ranges::stable_partition(conditions,
                                [&](const ExprPtr& condition) { return !can_fail(*condition, planning.columns); });
  std::ranges::stable_partition(conditions,
                                [&](const ExprPtr& condition) { return planning.can_sieve(chains[0], condition); });
  for (const ExprPtr& condition : conditions) {
    planning.add_filter(chains, condition);
    if (planning.optimizations.enabled("zone_maps")) add_bound(*feed, condition);
  }
  return std::move(chains[0]);
}

}  // namespace tiercel::gpu
