// The probe side of joins. Where a probe row yields at most one row, the probe is a stage that loops over the row's
// candidates. Otherwise the chain ends with each probe row and its number of candidates, and a new one is fed with the
// pairs. Those are only counted, never stored, so any fan-out takes the same memory and spreads over all lanes.
#include "gpu/operators/join.h"

#include <algorithm>

#include "gpu/codegen/expressions.h"
#include "gpu/operators/join_table.h"
#include "gpu/operators/rows_feed.h"
#include "optimizer/analysis/dependencies.h"

namespace tiercel::gpu {
namespace {

using enum JoinKind;

bool keeps_unmatched_probe_rows(JoinKind kind) { return kind == kLeft || kind == kFull || kind == kSingle; }
bool yields_only_build_rows(JoinKind kind) { return kind == kRightSemi || kind == kRightAnti; }
bool marks_build_rows(JoinKind kind) { return kind == kRight || kind == kFull || yields_only_build_rows(kind); }

// The window's last two columns are each probe row's first candidate, negative for none, and its number of pairs.
class PairFeed final : public WindowFeed {
 public:
  using WindowFeed::WindowFeed;

  void write_tile(KernelWriter& writer) override {
    WindowFeed::write_tile(writer);
    first_pairs_ = writer.at_launch("const UInt64*", [this] { return window()->columns.back().values.address(); });
    const std::string count = writer.at_launch("UInt64", [this] { return window()->count; });
    writer.line("const UInt64 low = probe_row_of({}, first, 0, {});", first_pairs_, count);
    writer.line("const UInt64 high = low + kTileRows < {0} ? low + kTileRows : {0};", count);
  }

  // It also declares `pair`, the row's place among those of its probe row.
  void bind_row(KernelWriter& writer) override {
    const std::string probe_row =
        writer.let("UInt64", fmt::format("probe_row_of({}, first + row, low, high)", first_pairs_));
    writer.line("const UInt64 pair = first + row - load_read_only({} + {});", first_pairs_, probe_row);
    bind_stored_row(writer, window(), columns(), probe_row);
  }

 private:
  std::uint64_t open_window(Run& run, DeviceRows& window) override {
    const DeviceBuffer& counts = window.columns.back().values;
    const DeviceAddress total = counts.address() + window.count * sizeof(UInt64);
    run.stream().fill(total, 0, sizeof(UInt64));
    run.prefix_sum(counts.as<UInt64>(), window.count + 1);
    return run.stream().read<UInt64>(total);
  }

  // Small at first, so that a LIMIT over a vast product ends soon.
  void start_pieces(PieceCursor& pieces, std::uint64_t position_count) override {
    pieces.start(position_count, std::uint64_t{1} << 22);
  }

  std::string first_pairs_;  // In the kernel that is being written.
};

// Writes the code of one probe.
class ProbeWriter {
 public:
  ProbeWriter(KernelWriter& writer, std::shared_ptr<const JoinTable> table, const Join& join)
      : writer_(writer),
        table_(std::move(table)),
        join_(join),
        index_(writer.at_launch("JoinIndexView", [table = table_] { return table->index.view(); })) {}

  void write_single_row_probe() {
    const std::string word = table_->write_probe_word(writer_);
    const Match match = search(find_candidates(word), marks_build_rows(join_.kind));
    if (join_.kind == kMark) return writer_.define(join_.mark, mark_of(match));
    if (yields_only_build_rows(join_.kind)) return;
    if (!keeps_unmatched_probe_rows(join_.kind)) {
      writer_.line("if ({}{}) return Verdict::kFiltered;", join_.kind == kAnti ? "" : "!", match.found);
    }
    bind_outputs(match.row, match.found);
  }

  void write_pair_count(ColumnId first_candidate, ColumnId pair_count) {
    const std::string candidates = find_candidates(table_->write_probe_word(writer_));
    std::string found = writer_.let("bool", fmt::format("{0}.first != {0}.end", candidates));
    if (!keeps_unmatched_probe_rows(join_.kind)) {
      writer_.line("if (!{}) return Verdict::kFiltered;", found);
    } else if (!table_->conditions.empty()) {
      found = search(candidates, /*marks=*/false).found;
    }
    writer_.define(first_candidate,
                   Scalar{Form::kInt64, fmt::format("Int64({} ? {}.first : kNoId)", found, candidates)});
    writer_.define(pair_count,
                   Scalar{Form::kInt64, fmt::format("Int64({0} ? {1}.end - {1}.first : 1)", found, candidates)});
  }

  void write_pair(ColumnId first_candidate) {
    const std::string first = writer_.column(first_candidate).value;
    const std::string found = writer_.let("bool", keeps_unmatched_probe_rows(join_.kind) ? first + " >= 0" : "true");
    const std::string row =
        writer_.let("UInt64", fmt::format("{} ? build_row({}, {} + pair) : 0", found, index_, first));
    writer_.open(fmt::format("if ({})", found));
    write_conditions(row, "return Verdict::kFiltered");
    if (marks_build_rows(join_.kind)) writer_.line("mark_matched({}, {});", index_, row);
    writer_.close();
    bind_outputs(row, found);
  }

 private:
  // The names of locals.
  struct Match {
    std::string found;
    std::string row;
    std::string saw_null;  // Of the mark condition.
  };

  std::string find_candidates(const std::string& word) {
    return writer_.let("Candidates", fmt::format("find_candidates({}, {})", index_, word));
  }

  void write_conditions(const std::string& row, std::string_view on_failure) {
    bind_stored_row(writer_, table_->rows, table_->columns, row);
    for (const ExprPtr& condition : table_->conditions) {
      writer_.line("if (!{}) {};", write_expression(writer_, condition).is_true(), on_failure);
    }
  }

  Match search(const std::string& candidates, bool marks) {
    const Match match = {writer_.variable("bool", "false"), writer_.variable("UInt64", "0"),
                         writer_.variable("bool", "false")};
    const bool only_marks = yields_only_build_rows(join_.kind);
    writer_.line("TIERCEL_NO_UNROLL");
    writer_.open(fmt::format("for (UInt64 candidate = {0}.first; candidate < {0}.end; ++candidate)", candidates));
    const std::string row = writer_.let("UInt64", fmt::format("build_row({}, candidate)", index_));
    // Without conditions, whoever marked this candidate goes on to the rest.
    if (only_marks)
      writer_.line("if (is_matched({}, {})) {};", index_, row, table_->conditions.empty() ? "break" : "continue");
    write_conditions(row, "continue");
    if (table_->mark_condition) {
      const Scalar mark = write_expression(writer_, table_->mark_condition);
      writer_.line("{} |= !{};", match.saw_null, mark.valid);
      writer_.line("if (!{}) continue;", mark.is_true());
    }
    if (join_.kind == kSingle) writer_.stall_if(match.found, "kSecondMatch");
    writer_.line("{} = true;", match.found);
    writer_.line("{} = {};", match.row, row);
    if (marks) writer_.line("mark_matched({}, {});", index_, row);
    if (!only_marks && join_.kind != kSingle) writer_.line("break;");
    writer_.close();
    return match;
  }

  Scalar mark_of(const Match& match) {
    std::string is_unknown = match.saw_null;
    if (table_->null_aware) {
      is_unknown = fmt::format("({0}.has_null_key || (!{1} && {0}.row_count != 0))", index_,
                               write_expression(writer_, table_->keys[0].left).valid);
    }
    return {Form::kInt32, writer_.let("Int32", match.found),
            writer_.let("bool", fmt::format("{} || !{}", match.found, is_unknown))};
  }

  void bind_outputs(const std::string& row, const std::string& found) {
    const std::string exists = keeps_unmatched_probe_rows(join_.kind) ? found : "true";
    bind_stored_row(writer_, table_->rows, table_->columns, row, exists);
    for (const auto& [output, input] : join_.extensions) {
      const bool is_built = std::ranges::count(table_->columns, input) != 0;
      writer_.define(output, [&writer = writer_, input = input, valid = is_built ? exists : "true"] {
        Scalar scalar = writer.column(input);
        scalar.valid = both(scalar.valid, valid);
        return scalar;
      });
    }
  }

  KernelWriter& writer_;
  std::shared_ptr<const JoinTable> table_;
  const Join& join_;
  std::string index_;
};

Chain plan_pairs(Planning& planning, const PlanNode& node, const std::shared_ptr<const JoinTable>& table,
                 ChainList probe) {
  const Join& join = *node.as<Join>();
  const ColumnId first_candidate = planning.add_word_column();
  const ColumnId pair_count = planning.add_word_column();
  add_stage(probe, [&](KernelWriter& writer) {
    ProbeWriter(writer, table, join).write_pair_count(first_candidate, pair_count);
  });

  ColumnList columns = node.inputs[0]->outputs;
  columns.insert(columns.end(), {first_candidate, pair_count});
  Chain pairs = {.feed = std::make_shared<PairFeed>(planning, probe, std::move(columns))};
  pairs.stages.emplace_back([table, &join, first_candidate](KernelWriter& writer) {
    ProbeWriter(writer, table, join).write_pair(first_candidate);
  });
  return pairs;
}

// The build rows that the probes marked, or those that they did not.
Chain plan_build_rows(const Join& join, const std::shared_ptr<const JoinTable>& table) {
  Chain chain = {.feed = make_rows_feed(table->rows, table->columns), .max_rows = table->max_rows};
  chain.sieve_tests.push_back({.passes = [table](KernelWriter& writer) {
    return fmt::format("{}is_matched({}, first + row)", table->kind == kRightSemi ? "" : "!",
                       writer.at_launch("JoinIndexView", [table] { return table->index.view(); }));
  }});
  if (join.extensions.empty()) return chain;
  chain.stages.emplace_back([table, &join](KernelWriter& writer) {
    for (const auto& [output, input] : join.extensions) {
      const ColumnLayout layout = writer.columns()[output].layout();
      if (std::ranges::count(table->columns, input) != 0) {
        writer.define(output, [&writer, input = input] { return writer.column(input); });
      } else {
        writer.define(output, [layout] { return null_scalar(form_of(layout), layout.dictionary); });
      }
    }
  });
  return chain;
}

void plan_marking(Planning& planning, const ChainList& probe) {
  for (const Chain& chain : probe) {
    planning.steps.emplace_back(
        [kernel = PipelineKernel::generate(planning, chain, {"NoSink", [](KernelWriter&) {}})](Run& run) {
          while (const std::optional<Piece> piece = kernel->feed().next(run)) {
            kernel->begin_piece(run, *piece);
            kernel->settle(run);
          }
        });
  }
}

}  // namespace

ChainList plan_join(Planning& planning, const PlanNode& node, FunctionRef<ChainList(std::size_t)> plan_input) {
  const Join& join = *node.as<Join>();
  const bool yields_pairs = join.kind == kInner || join.kind == kLeft || join.kind == kRight || join.kind == kFull;
  // The analysis changes nothing in the plan.
  const bool expands = yields_pairs && !matches_at_most_once(const_cast<PlanNode&>(node), 1, planning.statistics);
  const std::shared_ptr<const JoinTable> table = JoinTable::plan(planning, node, plan_input(1), expands);

  ChainList chains = plan_input(0);
  if (expands) {
    chains = {plan_pairs(planning, node, table, std::move(chains))};
  } else {
    add_stage(chains,
              [table, &join](KernelWriter& writer) { ProbeWriter(writer, table, join).write_single_row_probe(); });
  }
  if (yields_only_build_rows(join.kind)) plan_marking(planning, std::exchange(chains, {}));
  if (marks_build_rows(join.kind)) chains.push_back(plan_build_rows(join, table));
  return chains;
}

}  // namespace tiercel::gpu
