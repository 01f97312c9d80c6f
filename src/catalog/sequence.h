// Draws the values of a sequence. Its only state is the shared count of values given, so any thread may use it.
#pragma once

#include "catalog/snapshot.h"

namespace tiercel {

class Sequence {
 public:
  Sequence(const CatalogSnapshot& snapshot, EntryPtr entry);

  // Throws kOutOfRange at the end of one that does not cycle.
  std::int64_t next_value() const;
  // The last that anybody drew. Throws if there is none.
  std::int64_t current_value() const;
  bool has_value() const { return counter_->load() != 0; }

 private:
  std::int64_t value_after(std::uint64_t count) const;

  EntryPtr entry_;
  std::shared_ptr<SequenceCounter> counter_;
  Int128 first_lap_count_;  // How many values there are from START to the end.
};

}  // namespace tiercel
