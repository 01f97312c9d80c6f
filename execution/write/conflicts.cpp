#include "execution/write/conflicts.h"

#include <algorithm>
#include <limits>

#include "execution/write/equal_keys.h"
#include "plan/supplied_rows.h"

namespace tiercel {

ConflictSorter::ConflictSorter(const TableDefinition& definition, TablePtr table, const ConflictRule& rule,
                               Sink& new_rows, QueryContext& context)
    : definition_(definition),
      table_(std::move(table)),
      rule_(rule),
      new_rows_(new_rows),
      context_(context),
      proposed_(definition.columns.size(), context),
      arena_(context.memory) {}

void ConflictSorter::finish() {
  proposed_.finish();
  if (proposed_.row_count() >= std::numeric_limits<RowIndex>::max()) {
    throw Error(ErrorCode::kLimitExceeded, "ON CONFLICT cannot take {} rows in one statement", proposed_.row_count());
  }
  std::size_t first_row = 0;
  for (const Batch& batch : proposed_.batches()) {
    first_rows_.push_back(std::exchange(first_row, first_row + batch.row_count));
  }
  fates_ = arena_.allocate<RowId>(proposed_.row_count());
  find_existing_rows();
  drop_repeats();
  if (rule_.update_query) supply_conflicts();
  feed_new_rows();
}

void ConflictSorter::for_each_morsel(FunctionRef<void(std::size_t, std::span<const Batch>, std::size_t)> visit) {
  const std::span<const Batch> batches = proposed_.batches();
  const std::size_t size = batches_per_morsel(batches.size(), context_.scheduler.thread_count());
  context_.scheduler.parallel_for((batches.size() + size - 1) / size, [&](std::size_t morsel, std::size_t worker) {
    context_.check_interrupt();
    visit(morsel, batches.subspan(morsel * size, std::min(size, batches.size() - morsel * size)), worker);
  });
}

RowId* ConflictSorter::fates_of(const Batch& batch) const {
  return fates_ + first_rows_[static_cast<std::size_t>(&batch - proposed_.batches().data())];
}

void ConflictSorter::find_existing_rows() {
  for_each_morsel([&](std::size_t, std::span<const Batch> batches, std::size_t) {
    Arena scratch(context_.memory);
    for (const Batch& batch : batches) {
      RowId* fates = fates_of(batch);
      std::fill_n(fates, batch.row_count, kNew);
      for (const std::uint32_t key_id : rule_.key_ids) {
        scratch.reset();
        Batch keys{.row_count = batch.row_count};
        for (const std::size_t column : definition_.positions_of(definition_.key(key_id))) {
          keys.columns.push_back(batch.columns[column]);
        }
        const bool updates = rule_.update_query.has_value();
        table_->look_up(key_id, keys, [&](std::size_t i, RowId row) { fates[i] = updates ? row : kDropped; }, scratch);
      }
    }
  });
}

// As if the rows were inserted one by one: a row that is dropped for one key does not take its other keys.
void ConflictSorter::drop_repeats() {
  struct Key {
    const RowIndex* firsts;
    std::uint64_t* taken;  // By first row.
  };
  Arena scratch(context_.memory);
  const std::size_t row_count = proposed_.row_count();
  std::vector<Key> keys;
  for (const std::uint32_t key_id : rule_.key_ids) {
    keys.push_back({find_first_equal_keys(proposed_, definition_, definition_.key(key_id), scratch, context_),
                    scratch.allocate_zeroed<std::uint64_t>(mask_words(row_count))});
  }
  for (std::size_t row = 0; row < row_count; ++row) {
    if (std::ranges::any_of(keys, [&](const Key& key) { return test_bit(key.taken, key.firsts[row]); })) {
      fates_[row] = kDropped;
    }
    if (fates_[row] == kDropped) continue;
    for (const Key& key : keys) set_bit(key.taken, key.firsts[row]);
  }
}

void ConflictSorter::supply_conflicts() {
  for (const Batch& batch : proposed_.batches()) {
    const RowId* fates = fates_of(batch);
    const auto count =
        static_cast<std::size_t>(std::count_if(fates, fates + batch.row_count, [](RowId fate) { return fate >= 0; }));
    if (count == 0) continue;
    auto* existing = arena_.allocate<RowId>(count);
    auto* positions = arena_.allocate<RowIndex>(count);
    for (RowIndex row = 0, next = 0; next < count; ++row) {
      existing[next] = fates[row];
      positions[next] = row;
      next += fates[row] >= 0 ? 1 : 0;
    }
    rule_.update_query->input->add({table_, {existing, count}, batch.columns, positions});
  }
}

void ConflictSorter::feed_new_rows() {
  std::vector<std::unique_ptr<LocalSink>> locals(context_.scheduler.thread_count());
  for_each_morsel([&](std::size_t morsel, std::span<const Batch> batches, std::size_t worker) {
    std::unique_ptr<LocalSink>& local = locals[worker];
    if (!local) local = new_rows_.open_local();
    Arena scratch(context_.memory);
    local->begin_morsel(morsel);
    for (const Batch& batch : batches) {
      scratch.reset();
      const RowId* fates = fates_of(batch);
      auto* is_new = scratch.allocate<std::int8_t>(batch.row_count);
      std::transform(fates, fates + batch.row_count, is_new, [](RowId fate) { return fate == kNew; });
      auto* mask = scratch.allocate<std::uint64_t>(mask_words(batch.row_count));
      bytes_to_mask(is_new, batch.row_count, mask);
      Batch rows = batch;
      filter_batch(rows, mask, scratch);
      if (rows.row_count > 0) local->consume(rows);
    }
    local->end_morsel();
  });
  for (const std::unique_ptr<LocalSink>& local : locals) {
    if (local) local->close();
  }
  new_rows_.finish();
}

}  // namespace tiercel
