#include "catalog/sequence.h"

#include "common/error.h"

namespace tiercel {
namespace {

Int128 count_values_from(std::int64_t first, const SequenceDefinition& sequence) {
  return (Int128{sequence.increment > 0 ? sequence.max : sequence.min} - first) / sequence.increment + 1;
}

}  // namespace

Sequence::Sequence(const CatalogSnapshot& snapshot, EntryPtr entry)
    : entry_(std::move(entry)),
      counter_(snapshot.counter(entry_->id)),
      first_lap_count_(count_values_from(entry_->sequence.start, entry_->sequence)) {}

std::int64_t Sequence::value_after(std::uint64_t count) const {
  const SequenceDefinition& sequence = entry_->sequence;
  if (count < first_lap_count_) return static_cast<std::int64_t>(sequence.start + Int128{count} * sequence.increment);
  const std::int64_t restart = sequence.increment > 0 ? sequence.min : sequence.max;
  const Int128 steps = (count - first_lap_count_) % count_values_from(restart, sequence);
  return static_cast<std::int64_t>(restart + steps * sequence.increment);
}

std::int64_t Sequence::next_value() const {
  const SequenceDefinition& sequence = entry_->sequence;
  std::uint64_t count = counter_->load();
  do {
    if (!sequence.cycle && count >= first_lap_count_) {
      const bool ascends = sequence.increment > 0;
      throw Error(ErrorCode::kOutOfRange, "sequence \"{}\" has reached its {} value, {}", entry_->name,
                  ascends ? "maximum" : "minimum", ascends ? sequence.max : sequence.min);
    }
  } while (!counter_->compare_exchange_weak(count, count + 1));
  return value_after(count);
}

std::int64_t Sequence::current_value() const {
  if (!has_value()) throw Error(ErrorCode::kInvalidQuery, "sequence \"{}\" has given no value yet", entry_->name);
  return value_after(counter_->load() - 1);
}

}  // namespace tiercel
