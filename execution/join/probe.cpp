#include "execution/join/probe.h"

#include "execution/join/matcher.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class ProbeStream : public BatchStream {
 public:
  ProbeStream(BatchStream& input, const JoinSpec& spec, const JoinTable& table, QueryContext& context,
              ProbeHistory* history)
      : spec_(spec),
        table_(table),
        history_(history),
        matcher_(spec, table, context),
        input_(input),
        context_(context) {}

 protected:
  bool next_probe() {
    context_.check_interrupt();
    return input_.next(probe_);
  }

  // Adds to the mask what other chunks have found. Returns whether it is final.
  bool settle(std::uint64_t* mask) {
    if (history_ == nullptr) return true;
    if (history_->unite(mask, probe_.row_count) && spec_.kind == JoinKind::kSingle) throw_second_match();
    return history_->is_last_pass();
  }

  std::uint64_t* empty_mask() {
    return matcher_.batch_arena().allocate_zeroed<std::uint64_t>(mask_words(probe_.row_count));
  }

  std::uint64_t* complement(const std::uint64_t* mask) {
    auto* result = matcher_.batch_arena().allocate<std::uint64_t>(mask_words(probe_.row_count));
    fill_mask(result, probe_.row_count);
    for (std::size_t i = 0; i < mask_words(probe_.row_count); ++i) result[i] &= ~mask[i];
    return result;
  }

  static void set_probe_rows(const Pairs& pairs, std::uint64_t* mask) {
    for (std::size_t i = 0; i < pairs.count; ++i) set_bit(mask, pairs.probe_rows[i]);
  }

  void flag_build_rows(const Pairs& pairs) const {
    for (std::size_t i = 0; i < pairs.count; ++i) table_.set_matched(pairs.build_rows[i]);
  }

  // The probe rows that have a pair.
  std::uint64_t* find_matched_rows() {
    if (matcher_.keys_decide()) return matcher_.find_present(probe_);
    matcher_.start(probe_);
    std::uint64_t* matched = empty_mask();
    for (Pairs pairs; matcher_.next(pairs, matched);) set_probe_rows(pairs, matched);
    return matched;
  }

  // Every probe row, with other_column(column) for the outputs that do not come from it.
  template <typename OtherColumn>
  void emit_all(Batch& batch, const OtherColumn& other_column) {
    batch.columns.clear();
    for (const JoinColumn& column : spec_.outputs) {
      batch.columns.push_back(column.side == JoinColumn::Side::kProbe ? probe_.columns[column.position]
                                                                      : other_column(column));
    }
    batch.row_count = probe_.row_count;
  }

  // The probe rows of the mask, with NULL for the build side. False if there are none.
  bool emit_alone(const std::uint64_t* mask, Batch& batch) {
    if (count_set_bits(mask, probe_.row_count) == 0) return false;
    emit_all(batch, [](const JoinColumn& column) { return null_vector(column.lane); });
    filter_batch(batch, mask, matcher_.batch_arena());
    return true;
  }

  const JoinSpec& spec_;
  const JoinTable& table_;
  ProbeHistory* history_;
  Matcher matcher_;
  Batch probe_;

 private:
  BatchStream& input_;
  QueryContext& context_;
};

// Inner and outer joins: each pair, and then each probe row without one if the kind keeps those.
class PairStream final : public ProbeStream {
 public:
  using ProbeStream::ProbeStream;

  bool next(Batch& batch) override {
    while (true) {
      if (Pairs pairs; matcher_.next(pairs)) {
        if (matched_ != nullptr) note_matches(pairs);
        if (spec_.yields_build_rows()) flag_build_rows(pairs);
        matcher_.fetch(spec_.outputs, pairs, batch);
        return true;
      }
      std::uint64_t* const matched = std::exchange(matched_, nullptr);
      if (matched != nullptr && settle(matched) && emit_alone(complement(matched), batch)) return true;
      if (!next_probe()) return false;
      matcher_.start(probe_);
      if (spec_.keeps_unmatched_probe_rows()) matched_ = empty_mask();
    }
  }

 private:
  void note_matches(const Pairs& pairs) {
    if (spec_.kind != JoinKind::kSingle) return set_probe_rows(pairs, matched_);
    const std::size_t count_before = count_set_bits(matched_, probe_.row_count);
    set_probe_rows(pairs, matched_);
    if (count_set_bits(matched_, probe_.row_count) != count_before + pairs.count) throw_second_match();
  }

  std::uint64_t* matched_ = nullptr;
};

// A left join in which no probe row has two pairs: the probe columns pass through untouched, and in order.
class LookupStream final : public ProbeStream {
 public:
  using ProbeStream::ProbeStream;

  bool next(Batch& batch) override {
    if (!next_probe()) return false;
    matcher_.start(probe_);
    Arena& arena = matcher_.batch_arena();
    const std::size_t row_count = probe_.row_count;
    auto* build_rows = arena.allocate_zeroed<RowIndex>(row_count);
    auto* is_matched = arena.allocate_zeroed<std::int8_t>(row_count);
    std::size_t matched_count = 0;
    for (Pairs pairs; matcher_.next(pairs);) {
      if (pairs.is_whole_batch) {
        matcher_.fetch(spec_.outputs, pairs, batch);
        return true;
      }
      for (std::size_t i = 0; i < pairs.count; ++i) {
        if (std::exchange(is_matched[pairs.probe_rows[i]], 1) != 0) throw_second_match();
        build_rows[pairs.probe_rows[i]] = pairs.build_rows[i];
      }
      matched_count += pairs.count;
    }

    auto* matched = arena.allocate<std::uint64_t>(mask_words(row_count));
    bytes_to_mask(is_matched, row_count, matched);
    emit_all(batch, [&](const JoinColumn& column) {
      if (matched_count == 0) return null_vector(column.lane);
      Vector values = gather(table_.rows().column(column.position), build_rows, row_count, arena);
      if (matched_count < row_count) values.validity = intersect_validity(values.validity, matched, row_count, arena);
      return values;
    });
    return true;
  }
};

// Semi and anti joins.
class FilteringStream final : public ProbeStream {
 public:
  using ProbeStream::ProbeStream;

  bool next(Batch& batch) override {
    while (next_probe()) {
      std::uint64_t* matched = find_matched_rows();
      if (settle(matched) && emit_alone(spec_.kind == JoinKind::kSemi ? matched : complement(matched), batch))
        return true;
    }
    return false;
  }
};

// Right semi and right anti joins, whose rows all come from the build side afterwards.
class FlaggingStream final : public ProbeStream {
 public:
  using ProbeStream::ProbeStream;

  bool next(Batch& /*batch*/) override {
    while (next_probe()) {
      matcher_.start(probe_);
      if (matcher_.keys_decide()) {
        matcher_.flag_build_rows();
      } else {
        const std::uint64_t* settled = matcher_.settle_repeated_keys();
        for (Pairs pairs; matcher_.next(pairs, settled);) flag_build_rows(pairs);
      }
    }
    return false;
  }
};

class MarkStream final : public ProbeStream {
 public:
  MarkStream(BatchStream& input, const JoinSpec& spec, const JoinTable& table, QueryContext& context,
             ProbeHistory* history)
      : ProbeStream(input, spec, table, context, history) {
    if (spec.mark_condition)
      evaluator_.emplace(ExprList{spec.mark_condition}, spec.pair_column_ids, context.evaluation());
  }

  bool next(Batch& batch) override {
    Marks marks{};
    do {
      if (!next_probe()) return false;
      marks = evaluator_ ? evaluate_marks() : look_up_marks();
      if (marks.saw_null != nullptr) settle(marks.saw_null);
    } while (!settle(marks.is_true));
    auto* bytes = matcher_.batch_arena().allocate<std::int8_t>(probe_.row_count);
    mask_to_bytes(marks.is_true, probe_.row_count, bytes);
    std::uint64_t* validity = nullptr;
    if (marks.saw_null != nullptr) {
      validity = complement(marks.saw_null);
      for (std::size_t i = 0; i < mask_words(probe_.row_count); ++i) validity[i] |= marks.is_true[i];
    }
    emit_all(batch, [&](const JoinColumn& /*mark*/) { return flat_vector(bytes, validity); });
    return true;
  }

 private:
  struct Marks {
    std::uint64_t* is_true;
    std::uint64_t* saw_null;  // May be null.
  };

  Marks look_up_marks() {
    std::uint64_t* matched = find_matched_rows();
    const BuildSideFacts& build_side = table_.whole_side();
    if (!spec_.null_aware || !build_side.has_rows) return {matched, nullptr};
    std::uint64_t* compared = empty_mask();
    if (!build_side.has_null_key) {
      fill_mask(compared, probe_.row_count);
      drop_nulls(matcher_.probe_keys().columns[0], probe_.row_count, compared);
    }
    return {matched, complement(compared)};
  }

  Marks evaluate_marks() {
    matcher_.start(probe_);
    const Marks marks{empty_mask(), empty_mask()};
    for (Pairs pairs; matcher_.next(pairs, marks.is_true);) {
      matcher_.fetch(spec_.pair_columns, pairs, pair_batch_);
      evaluator_->evaluate(pair_batch_, verdicts_, matcher_.pair_arena());
      const Vector verdict = to_lane(verdicts_.columns[0], pairs.count, Lane::kInt8, matcher_.pair_arena());
      for (std::size_t i = 0; i < pairs.count; ++i) {
        if (!verdict.is_valid(i)) {
          set_bit(marks.saw_null, pairs.probe_rows[i]);
        } else if (verdict.values<std::int8_t>()[i] != 0) {
          set_bit(marks.is_true, pairs.probe_rows[i]);
        }
      }
    }
    return marks;
  }

  std::optional<Evaluator> evaluator_;
  Batch pair_batch_;
  Batch verdicts_;
};

}  // namespace

void throw_second_match() {
  throw Error(ErrorCode::kCardinality, "more than one row returned by a subquery used as an expression")
      .hint("add LIMIT 1 or an aggregate to the subquery");
}

std::unique_ptr<BatchStream> open_probe(BatchStream& input, const JoinSpec& spec, const JoinTable& table,
                                        QueryContext& context, ProbeHistory* history) {
  switch (spec.kind) {
    case JoinKind::kSemi:
    case JoinKind::kAnti:
      return std::make_unique<FilteringStream>(input, spec, table, context, history);
    case JoinKind::kRightSemi:
    case JoinKind::kRightAnti:
      return std::make_unique<FlaggingStream>(input, spec, table, context, history);
    case JoinKind::kMark:
      return std::make_unique<MarkStream>(input, spec, table, context, history);
    case JoinKind::kSingle:
    case JoinKind::kAsOf:
      if (history != nullptr) break;
      return std::make_unique<LookupStream>(input, spec, table, context, history);
    case JoinKind::kLeft:
      if (history == nullptr && table.index()->is_unique())
        return std::make_unique<LookupStream>(input, spec, table, context, history);
      break;
    case JoinKind::kInner:
    case JoinKind::kRight:
    case JoinKind::kFull:
      break;
  }
  return std::make_unique<PairStream>(input, spec, table, context, history);
}

}  // namespace tiercel
