#include "execution/join/range_index.h"

#include <algorithm>
#include <numeric>

#include "execution/join/chunks.h"
#include "execution/projector.h"
#include "execution/sort/row_order.h"
#include "expression/data_error.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr std::size_t kTreeFanOut = 16;
// With fewer rows to a key, a search saves less than the sort costs.
constexpr std::size_t kMinRowsPerKey = 32;

// For each run, the first position at which precedes(code, bound) stops holding. Neighbouring searches take their steps
// together and without branches, so that their cache misses overlap. No run is empty.
template <typename Precedes>
void search_runs(const Runs& runs, const std::int64_t* codes, const std::int64_t* bounds, RowIndex* found,
                 const Precedes& precedes) {
  constexpr std::size_t kTogether = 16;
  for (std::size_t first = 0; first < runs.count; first += kTogether) {
    RowIndex bases[kTogether];
    RowIndex lengths[kTogether];
    std::int64_t wanted[kTogether];
    RowIndex longest = 0;
    for (std::size_t i = 0; i < kTogether; ++i) {
      const std::size_t run = std::min(first + i, runs.count - 1);
      bases[i] = runs.begins[run];
      lengths[i] = runs.ends[run] - runs.begins[run];
      wanted[i] = bounds[runs.probe_rows[run]];
      longest = std::max(longest, lengths[i]);
    }
    for (; longest > 1; longest -= longest / 2) {
      for (std::size_t i = 0; i < kTogether; ++i) {
        const RowIndex half = lengths[i] / 2;
        bases[i] += half & -RowIndex{precedes(codes[bases[i] + half], wanted[i])};
        lengths[i] -= half;
      }
    }
    for (std::size_t i = 0; i < std::min(kTogether, runs.count - first); ++i) {
      found[first + i] = bases[i] + RowIndex{precedes(codes[bases[i]], wanted[i])};
    }
  }
}

void drop_empty(Runs& runs) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < runs.count; ++i) {
    const bool has_rows = runs.begins[i] < runs.ends[i];
    runs.probe_rows[kept] = runs.probe_rows[i];
    runs.begins[kept] = runs.begins[i];
    runs.ends[kept] = runs.ends[i];
    kept += has_rows ? 1 : 0;
  }
  runs.count = kept;
}

KeyHits find_build_words(const KeyIndex& keys, Vector words, std::size_t count, Arena& arena) {
  auto* mask = arena.allocate<std::uint64_t>(mask_words(count));
  fill_mask(mask, count);
  return keys.find(words, count, mask, arena);
}

// It samples rows and not keys, so that one huge key among many small ones counts.
bool has_large_keys(const KeyIndex& keys, Vector words, std::size_t row_count, Arena& arena) {
  if (row_count - keys.distinct_count() + 1 < kMinRowsPerKey) return false;
  if (keys.distinct_count() == 1) return true;
  const std::size_t count = std::min(row_count, kBatchRows);
  auto* sample = arena.allocate<RowIndex>(count);
  for (std::size_t i = 0; i < count; ++i) sample[i] = static_cast<RowIndex>(i * row_count / count);
  const KeyHits hits = find_build_words(keys, gather(words, sample, count, arena), count, arena);
  return std::accumulate(hits.lengths, hits.lengths + hits.count, std::size_t{0}) >= count * kMinRowsPerKey;
}

const RowIndex* find_groups(const KeyIndex& keys, Vector words, std::size_t row_count, Arena& arena,
                            QueryContext& context) {
  auto* groups = arena.allocate_zeroed<RowIndex>(row_count);
  if (keys.distinct_count() == 1) return groups;
  for_each_chunk(row_count, context, [&](std::size_t begin, std::size_t end) {
    Arena scratch(context.memory);
    for (std::size_t first = begin; first < end; first += kBatchRows) {
      scratch.reset();
      const std::size_t count = std::min(kBatchRows, end - first);
      const KeyHits hits = find_build_words(keys, slice(words, first, count, scratch), count, scratch);
      std::copy_n(hits.firsts, count, groups + first);
    }
  });
  return groups;
}

// The right operand of an inequality for all matchable rows, in its full lane. Arenas that hold its strings are added
// to `strings`.
Vector evaluate_operand(const ExprPtr& operand, const JoinSpec& spec, const BuildRows& rows, Arena& arena,
                        std::vector<Arena>& strings, QueryContext& context) {
  ColumnList ids;
  std::vector<Vector> columns;
  for (std::size_t i = 0; i < spec.pair_columns.size(); ++i) {
    if (spec.pair_columns[i].side != JoinColumn::Side::kBuild) continue;
    ids.push_back(spec.pair_column_ids[i]);
    columns.push_back(rows.column(spec.pair_columns[i].position));
  }
  const std::size_t row_count = rows.matchable_count();
  const std::size_t first_arena = strings.size();
  for (std::size_t i = 0; i < chunk_count(row_count); ++i) strings.emplace_back(context.memory);
  std::vector<VectorPiece> pieces((row_count + kBatchRows - 1) / kBatchRows);
  for_each_chunk(row_count, context, [&](std::size_t begin, std::size_t end) {
    Projector projector({operand}, ids, context);
    Arena scratch(context.memory);
    for (std::size_t first = begin; first < end; first += kBatchRows) {
      scratch.reset();
      Batch input{.row_count = std::min(kBatchRows, end - first)};
      for (const Vector& column : columns) input.columns.push_back(slice(column, first, input.row_count, scratch));
      Batch output;
      projector.project(input, output, scratch);
      const Vector values = flatten(output.columns[0], input.row_count, scratch);
      pieces[first / kBatchRows] = {copy_vector(values, input.row_count, strings[first_arena + begin / kChunkRows]),
                                    input.row_count};
    }
  });
  const Vector all = concatenate(pieces, {.lane = operand->type.full_lane()}, arena);
  while (all.lane != Lane::kString && strings.size() > first_arena) strings.pop_back();
  return all;
}

}  // namespace

RangeIndex::RangeIndex(const JoinSpec& spec, const RowIndex* groups, std::span<const Vector> operands,
                       std::size_t row_count, std::vector<Arena> strings, QueryContext& context)
    : row_count_(row_count), arena_(context.memory), strings_(std::move(strings)) {
  Arena scratch(context.memory);
  const std::uint64_t* validity = nullptr;
  std::vector<const std::int64_t*> row_codes;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const InequalityCodes& encoder = codes_.emplace_back(spec.inequalities[i], operands[i], row_count, context);
    auto* codes = scratch.allocate<std::int64_t>(row_count);
    for_each_chunk(row_count, context, [&](std::size_t begin, std::size_t end) {
      Arena arena(context.memory);
      encoder.encode_build(slice(operands[i], begin, end - begin, arena), end - begin, codes + begin, arena);
    });
    row_codes.push_back(codes);
    validity = intersect_validity(validity, operands[i].validity, row_count, scratch);
  }

  const Vector columns[] = {flat_vector(reinterpret_cast<const std::int32_t*>(groups)),
                            flat_vector(row_codes[0], validity)};
  constexpr SortColumn kOrder[] = {{.position = 0}, {.position = 1, .nulls_first = true}};
  rows_ = RowOrder(columns, kOrder, row_count, context).rows(0, row_count, arena_);
  first_codes_ = in_order(row_codes[0], context);
  if (validity != nullptr) count_nulls(groups, validity);
  if (row_codes.size() > 1) index_second_codes(in_order(row_codes[1], context), groups, validity);
}

const std::int64_t* RangeIndex::in_order(const std::int64_t* codes, QueryContext& context) {
  auto* ordered = arena_.allocate<std::int64_t>(row_count_);
  for_each_chunk(row_count_, context, [&](std::size_t begin, std::size_t end) {
    for (std::size_t position = begin; position < end; ++position) ordered[position] = codes[rows_[position]];
  });
  return ordered;
}

void RangeIndex::count_nulls(const RowIndex* groups, const std::uint64_t* validity) {
  auto* counts = arena_.allocate_zeroed<RowIndex>(row_count_);
  for (std::size_t row = 0; row < row_count_; ++row) {
    if (!test_bit(validity, row)) ++counts[groups[row]];
  }
  null_counts_ = counts;
}

void RangeIndex::index_second_codes(const std::int64_t* codes, const RowIndex* groups, const std::uint64_t* validity) {
  auto* maxima = arena_.allocate<std::int64_t>(row_count_);
  bool descends = true;
  for (std::size_t end = row_count_; end > 0;) {
    const std::size_t first = groups[rows_[end - 1]];
    const std::size_t first_valid = first + (validity != nullptr ? null_counts_[first] : 0);
    std::int64_t greatest = std::numeric_limits<std::int64_t>::min();
    for (std::size_t position = end; position-- > first_valid;) {
      descends &= codes[position] >= greatest;
      maxima[position] = greatest = std::max(greatest, codes[position]);
    }
    end = first;
  }
  suffix_maxima_ = maxima;
  if (descends) return;

  maxima_.push_back(codes);
  for (std::size_t count = row_count_; count > kTreeFanOut;) {
    const std::int64_t* below = maxima_.back();
    const std::size_t parent_count = (count + kTreeFanOut - 1) / kTreeFanOut;
    auto* level = arena_.allocate<std::int64_t>(parent_count);
    for (std::size_t i = 0; i < parent_count; ++i) {
      level[i] = *std::max_element(below + i * kTreeFanOut, below + std::min(count, (i + 1) * kTreeFanOut));
    }
    maxima_.push_back(level);
    count = parent_count;
  }
}

void RangeIndex::narrow(Runs& runs, std::span<const std::int64_t* const> bounds) const {
  if (null_counts_ != nullptr) {
    for (std::size_t i = 0; i < runs.count; ++i) runs.begins[i] += null_counts_[runs.begins[i]];
    drop_empty(runs);
  }
  search_runs(runs, first_codes_, bounds[0], runs.begins, std::less());
  drop_empty(runs);
  if (suffix_maxima_ == nullptr) return;
  search_runs(runs, suffix_maxima_, bounds[1], runs.ends, std::greater_equal());
  drop_empty(runs);
}

RowIndex RangeIndex::next_match(RowIndex position, std::int64_t second_bound) const {
  std::size_t node = position;
  std::size_t level = 0;
  while (maxima_[level][node] < second_bound) {
    for (++node; node % kTreeFanOut == 0 && level + 1 < maxima_.size(); ++level) node /= kTreeFanOut;
  }
  while (level-- > 0) {
    for (node *= kTreeFanOut; maxima_[level][node] < second_bound;) ++node;
  }
  return static_cast<RowIndex>(node);
}

std::unique_ptr<RangeIndex> make_range_index(const JoinSpec& spec, const BuildRows& rows, const KeyIndex& keys,
                                             Vector words, QueryContext& context) {
  const std::size_t row_count = rows.matchable_count();
  if (spec.inequalities.empty() || row_count == 0) return nullptr;
  Arena scratch(context.memory);
  const bool is_optional = spec.kind != JoinKind::kAsOf;
  if (is_optional &&
      !(context.optimizations.enabled("range_joins") && has_large_keys(keys, words, row_count, scratch))) {
    return nullptr;
  }
  std::vector<Arena> strings;
  std::vector<Vector> operands;
  try {
    for (const JoinInequality& inequality : spec.inequalities) {
      operands.push_back(evaluate_operand(inequality.right, spec, rows, scratch, strings, context));
    }
  } catch (const Error& error) {
    if (!is_optional || !is_data_error(error)) throw;
    return nullptr;
  }
  return std::make_unique<RangeIndex>(spec, find_groups(keys, words, row_count, scratch, context), operands, row_count,
                                      std::move(strings), context);
}

}  // namespace tiercel
