#include "execution/join/join_table.h"

#include "execution/join/chunks.h"
#include "types/vector_ops.h"

namespace tiercel {

std::vector<ColumnLayout> kept_layouts(const JoinSpec& spec, const ColumnTable& columns) {
  std::vector<ColumnLayout> layouts;
  for (const ExprPtr& expression : spec.kept) {
    if (expression->kind == ExpressionKind::kColumn) {
      layouts.push_back(columns[expression->column].layout());
      continue;
    }
    // Nothing would keep a derived dictionary alive.
    ValueFacts facts = derive_facts(*expression, columns);
    facts.dictionary = nullptr;
    layouts.push_back(layout_of(expression->type, facts));
  }
  return layouts;
}

void for_each_kept_part(const JoinSpec& spec, const Batch& kept, Arena& arena,
                        FunctionRef<void(const Batch&, bool)> add) {
  const std::size_t row_count = kept.row_count;
  auto* mask = arena.allocate<std::uint64_t>(mask_words(row_count));
  fill_mask(mask, row_count);
  for (std::size_t key = 0; key < spec.keys.size(); ++key) {
    if (!spec.keys[key].nulls_equal) drop_nulls(kept.columns[spec.key_positions[key]], row_count, mask);
  }
  if (count_set_bits(mask, row_count) == row_count) return add(kept, true);

  const auto add_selected = [&](const std::uint64_t* selection, bool matchable) {
    Batch selected = kept;
    filter_batch(selected, selection, arena);
    if (selected.row_count != 0) add(selected, matchable);
  };
  add_selected(mask, true);
  if (!spec.keeps_unmatched_build_rows() && !spec.null_aware) return;
  auto* others = arena.allocate<std::uint64_t>(mask_words(row_count));
  fill_mask(others, row_count);
  for (std::size_t i = 0; i < mask_words(row_count); ++i) others[i] &= ~mask[i];
  add_selected(others, false);
}

const FilterDemand* find_demand(const JoinKey& key, const FilterDemands& demands) {
  const auto demand = key.filter ? demands.find(*key.filter) : demands.end();
  return demand != demands.end() ? &demand->second : nullptr;
}

JoinTable::JoinTable(const JoinSpec& spec, QueryContext& context)
    : spec_(spec),
      context_(context),
      rows_(kept_layouts(spec, context.columns), context.memory),
      arena_(context.memory) {}

void JoinTable::seal(double probe_rows, const FilterDemands& demands, JoinFilters& filters) {
  rows_.merge(context_);
  whole_side_ = {.has_rows = rows_.row_count() != 0, .has_null_key = rows_.matchable_count() != rows_.row_count()};

  // The index of an only key serves as its filter too.
  const FilterDemand* shared = spec_.keys.size() == 1 ? find_demand(spec_.keys[0], demands) : nullptr;
  build_index(shared != nullptr ? *shared : FilterDemand{.scanned_rows = probe_rows});
  ranges_ = make_range_index(spec_, rows_, *index_, encoder_ ? encoder_->build_words().values : Vector{}, context_);
  for (std::size_t key = 0; key < spec_.keys.size(); ++key) {
    if (const FilterDemand* demand = find_demand(spec_.keys[key], demands)) {
      filters[*spec_.keys[key].filter] = build_filter(key, *demand);
    }
  }

  if (spec_.yields_build_rows()) {
    match_flags_ = arena_.allocate<std::int8_t>(rows_.row_count());
    for_each_chunk(rows_.row_count(), context_,
                   [&](std::size_t begin, std::size_t end) { std::fill(match_flags_ + begin, match_flags_ + end, 0); });
  }
}

void JoinTable::seal_part(double probe_rows, BuildSideFacts whole_side) {
  JoinFilters none;
  seal(probe_rows, {}, none);
  whole_side_ = whole_side;
}

void JoinTable::release() {
  ranges_ = nullptr;
  index_ = nullptr;
  encoder_.reset();
  arena_ = Arena(context_.memory);
  rows_.release_columns();
}

void JoinTable::build_index(const FilterDemand& probes) {
  const std::size_t row_count = rows_.matchable_count();
  if (spec_.keys.empty() || row_count == 0) {
    index_ = make_keyless_index(row_count);
    return;
  }
  std::vector<BuildKey> keys;
  for (std::size_t key = 0; key < spec_.keys.size(); ++key) {
    keys.push_back({rows_.column(spec_.key_positions[key]), spec_.keys[key].nulls_equal});
  }
  const KeyColumn& words = encoder_.emplace(keys, row_count, context_).build_words();
  if (encoder_->is_exact() && prefers_bitmap(words, probes, context_) &&
      context_.optimizations.enabled("direct_join")) {
    index_ = make_dense_index(words, spec_.needs_only_presence() ? IndexUse::kKeepPresent : IndexUse::kFind, context_);
  } else {
    index_ = make_hash_index(words, context_);
  }
}

JoinFilter JoinTable::build_filter(std::size_t key, const FilterDemand& demand) {
  if (rows_.matchable_count() == 0) return {.no_keys = true};
  JoinFilter filter{.key_count = encoder_->is_exact() ? index_->distinct_count() : rows_.matchable_count()};
  filter.values = rows_.column(spec_.key_positions[key]);
  filter.values.validity = nullptr;  // Only rows that are not matchable can be NULL.
  filter.row_count = rows_.matchable_count();
  if (encoder_->is_identity()) filter.keys = index_->as_filter();
  if (!filter.keys) {
    filter.keys =
        build_key_filter(filter.values, filter.row_count, filter.key_count,
                         encoder_->is_identity() ? &encoder_->build_words() : nullptr, demand, arena_, context_);
  }
  return filter;
}

Vector JoinTable::fetch(std::size_t position, const RowIndex* rows, std::size_t count, Arena& arena) const {
  const Vector& column = rows_.column(position);
  if (rows_.row_count() > 1 || column.is_dictionary()) return gather(column, rows, count, arena);
  Vector constant = column;
  constant.form = VectorForm::kConstant;
  return constant;
}

}  // namespace tiercel
