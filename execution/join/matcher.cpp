#include "execution/join/matcher.h"

#include <algorithm>
#include <array>

#include "types/vector_hash.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

alignas(kSimdPadding) constexpr auto kEveryRow = [] {
  std::array<RowIndex, kBatchRows + kSimdPadding> rows{};
  for (RowIndex row = 0; row < kBatchRows; ++row) rows[row] = row;
  return rows;
}();

Vector as_vector(const RowIndex* rows) { return flat_vector(reinterpret_cast<const std::int32_t*>(rows)); }

}  // namespace

Matcher::Matcher(const JoinSpec& spec, const JoinTable& table, QueryContext& context)
    : spec_(spec),
      table_(table),
      index_(*table.index()),
      context_(context),
      compares_keys_(table.encoder() != nullptr && !table.encoder()->is_exact()),
      key_projector_(spec.probe_keys, spec.probe_input, context),
      batch_arena_(context.memory),
      pair_arena_(context.memory) {
  if (spec.condition) predicate_.emplace(spec.condition, spec.pair_column_ids, context.evaluation());
  if (table.ranges() == nullptr) return;
  range_search_.emplace(spec, *table.ranges(), context);
  if (spec.residual) residual_.emplace(spec.residual, spec.pair_column_ids, context.evaluation());
}

Vector Matcher::encode(const Batch& probe) {
  probe_ = &probe;
  batch_arena_.reset();
  mask_ = batch_arena_.allocate<std::uint64_t>(mask_words(probe.row_count));
  fill_mask(mask_, probe.row_count);
  key_projector_.project(probe, keys_, batch_arena_);
  const KeyEncoder* encoder = table_.encoder();
  return encoder != nullptr ? encoder->encode(keys_.columns, probe.row_count, mask_, batch_arena_) : Vector{};
}

std::uint64_t* Matcher::find_present(const Batch& probe) {
  const Vector words = encode(probe);
  index_.keep_present(words, probe.row_count, mask_, batch_arena_);
  return mask_;
}

void Matcher::start(const Batch& probe) {
  const Vector words = encode(probe);
  hits_ = index_.find(words, probe.row_count, mask_, batch_arena_);
  next_hit_ = done_in_hit_ = 0;
  hit_rows_ = kEveryRow.data();
  if (hits_.count < probe.row_count) {
    auto* rows = batch_arena_.allocate<RowIndex>(hits_.count);
    mask_to_rows(mask_, probe.row_count, 0, rows);
    hit_rows_ = rows;
  }
  const bool is_as_of = spec_.kind == JoinKind::kAsOf;
  searches_ranges_ = range_search_ && hits_.count > 0 &&
                     range_search_->start(probe, hits_, hit_rows_, is_as_of && keys_decide(), batch_arena_);
  if (is_as_of && !keys_decide())
    has_nearest_ = batch_arena_.allocate_zeroed<std::uint64_t>(mask_words(probe.row_count));
}

bool Matcher::next(Pairs& pairs, const std::uint64_t* settled) {
  if (searches_ranges_) return next_in_ranges(pairs, has_nearest_ != nullptr ? has_nearest_ : settled);
  while (next_hit_ < hits_.count) {
    context_.check_interrupt();
    pair_arena_.reset();
    if (index_.is_unique()) {
      pairs = {hits_.count, hit_rows_, hits_.firsts, hits_.count == probe_->row_count};
      next_hit_ = hits_.count;
    } else {
      pairs = expand_hits(settled);
    }
    if (!keys_decide() && pairs.count > 0) verify(pairs, predicate_);
    if (pairs.count > 0) return true;
  }
  return false;
}

bool Matcher::next_in_ranges(Pairs& pairs, const std::uint64_t* settled) {
  while (!range_search_->is_done()) {
    context_.check_interrupt();
    pair_arena_.reset();
    auto* probe_rows = pair_arena_.allocate<RowIndex>(kBatchRows);
    auto* positions = pair_arena_.allocate<RowIndex>(kBatchRows);
    const std::size_t count = range_search_->next(settled, probe_rows, positions);
    if (count == 0) continue;
    pairs = {count, probe_rows,
             gather(as_vector(table_.ranges()->rows()), positions, count, pair_arena_).values<RowIndex>()};
    pairs.is_whole_batch = count == probe_->row_count && (settled != nullptr || range_search_->is_done()) &&
                           std::equal(probe_rows, probe_rows + count, kEveryRow.begin());
    if (compares_keys_ || residual_) verify(pairs, residual_);
    if (has_nearest_ != nullptr) keep_nearest(pairs);
    if (pairs.count > 0) return true;
  }
  return false;
}

// A row's candidates come nearest first.
void Matcher::keep_nearest(Pairs& pairs) {
  auto* mask = pair_arena_.allocate_zeroed<std::uint64_t>(mask_words(pairs.count));
  for (std::size_t i = 0; i < pairs.count; ++i) {
    if (test_bit(has_nearest_, pairs.probe_rows[i])) continue;
    set_bit(has_nearest_, pairs.probe_rows[i]);
    set_bit(mask, i);
  }
  keep_pairs(pairs, mask);
}

Pairs Matcher::expand_hits(const std::uint64_t* settled) {
  // Runs are written in whole strides, so that a short one costs no loop that the processor must predict.
  constexpr std::size_t kStride = 8;
  static_assert(kStride * sizeof(RowIndex) <= kSimdPadding);
  RowIndex* __restrict probe_rows = pair_arena_.allocate<RowIndex>(kBatchRows);
  RowIndex* __restrict positions = pair_arena_.allocate<RowIndex>(kBatchRows);
  std::size_t count = 0;
  std::size_t hit = next_hit_;
  std::size_t done = done_in_hit_;
  for (; hit < hits_.count; ++hit, done = 0) {
    const RowIndex probe_row = hit_rows_[hit];
    if (settled != nullptr && test_bit(settled, probe_row)) continue;
    const std::size_t left = hits_.lengths[hit] - done;
    const std::size_t taken = std::min(left, kBatchRows - count);
    const auto first = static_cast<RowIndex>(hits_.firsts[hit] + done);
    for (RowIndex i = 0; i < taken; i += kStride) {
      for (RowIndex k = 0; k < kStride; ++k) {
        probe_rows[count + i + k] = probe_row;
        positions[count + i + k] = first + i + k;
      }
    }
    count += taken;
    if (taken < left) {
      done += taken;
      break;
    }
  }
  next_hit_ = hit;
  done_in_hit_ = done;
  if (index_.rows() == nullptr) return {count, probe_rows, positions};
  return {count, probe_rows, gather(as_vector(index_.rows()), positions, count, pair_arena_).values<RowIndex>()};
}

void Matcher::verify(Pairs& pairs, std::optional<Predicate>& predicate) {
  auto* mask = pair_arena_.allocate<std::uint64_t>(mask_words(pairs.count));
  fill_mask(mask, pairs.count);
  for (std::size_t key = 0; compares_keys_ && key < keys_.columns.size(); ++key) {
    const Vector& probe_key = keys_.columns[key];
    keep_not_distinct(pairs.is_whole_batch ? probe_key : gather(probe_key, pairs.probe_rows, pairs.count, pair_arena_),
                      table_.fetch(spec_.key_positions[key], pairs.build_rows, pairs.count, pair_arena_), pairs.count,
                      mask, pair_arena_);
  }
  if (predicate) {
    fetch(spec_.pair_columns, pairs, pair_batch_);
    predicate->narrow(pair_batch_, mask, pair_arena_);
  }
  keep_pairs(pairs, mask);
}

void Matcher::keep_pairs(Pairs& pairs, const std::uint64_t* mask) {
  const std::size_t count = count_set_bits(mask, pairs.count);
  if (count == pairs.count) return;
  const auto keep = [&](const RowIndex* rows) {
    return compress(as_vector(rows), mask, pairs.count, count, pair_arena_).values<RowIndex>();
  };
  pairs = {count, keep(pairs.probe_rows), keep(pairs.build_rows)};
}

void Matcher::flag_build_rows() {
  if (index_.is_unique()) {
    for (std::size_t hit = 0; hit < hits_.count; ++hit) table_.set_matched(hits_.firsts[hit]);
    return;
  }
  const RowIndex* rows = index_.rows();
  const auto row_at = [rows](RowIndex position) { return rows != nullptr ? rows[position] : position; };
  for (std::size_t hit = 0; hit < hits_.count; ++hit) {
    // Whoever flags a key's first row goes on to flag the others, so each key is walked about once.
    const RowIndex first = hits_.firsts[hit];
    if (table_.is_matched(row_at(first))) continue;
    for (RowIndex i = 0; i < hits_.lengths[hit]; ++i) table_.set_matched(row_at(first + i));
  }
}

// As in flag_build_rows(), the probe row that flags a key's first row is the one to walk its others.
const std::uint64_t* Matcher::settle_repeated_keys() {
  if (predicate_ || index_.is_unique() || hits_.count == 0) return nullptr;
  pair_arena_.reset();
  Pairs firsts = {hits_.count, hit_rows_, hits_.firsts};
  if (index_.rows() != nullptr) {
    firsts.build_rows = gather(as_vector(index_.rows()), hits_.firsts, hits_.count, pair_arena_).values<RowIndex>();
  }
  verify(firsts, predicate_);
  auto* settled = batch_arena_.allocate_zeroed<std::uint64_t>(mask_words(probe_->row_count));
  for (std::size_t i = 0; i < firsts.count; ++i) {
    if (table_.is_matched(firsts.build_rows[i])) set_bit(settled, firsts.probe_rows[i]);
    table_.set_matched(firsts.build_rows[i]);
  }
  return settled;
}

void Matcher::fetch(const std::vector<JoinColumn>& columns, const Pairs& pairs, Batch& batch) {
  // A mask is the quicker way to pick rows while they are dense and none repeats.
  constexpr std::size_t kMinDenseFraction = 4;
  const bool by_mask =
      index_.is_unique() && pairs.count == hits_.count && pairs.count * kMinDenseFraction >= probe_->row_count;
  batch.columns.resize(columns.size());
  batch.row_count = pairs.count;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const JoinColumn& column = columns[i];
    if (column.side == JoinColumn::Side::kBuild) {
      batch.columns[i] = table_.fetch(column.position, pairs.build_rows, pairs.count, pair_arena_);
      continue;
    }
    const Vector& values = probe_->columns[column.position];
    batch.columns[i] = pairs.is_whole_batch ? values
                       : by_mask            ? compress(values, mask_, probe_->row_count, pairs.count, pair_arena_)
                                            : gather(values, pairs.probe_rows, pairs.count, pair_arena_);
  }
}

}  // namespace tiercel
