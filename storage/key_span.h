// Where the rows of one row group lie in the order of a sorted table. Storage evaluates no key: it keeps what others
// have measured, and forgets it when the values change.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "storage/record.h"

namespace tiercel {

// Keys are cut to this length. Cutting keeps their order, though it can make them equal.
inline constexpr std::size_t kMaxSpanKeyBytes = 512;

struct KeySpan {
  std::uint32_t order_id = 0;  // Of the table's SORTED BY when this was measured.
  // Bytes that compare as the keys do. No row lies outside them.
  std::string low;
  std::string high;
  bool is_sorted = false;
  std::uint64_t place_in_run = 0;  // How many row groups the sort that wrote this one wrote before it.
};

// The versions of a row group that have the same keys share one, and any thread may fill it.
class KeySpanSlot {
 public:
  // Null until it is set.
  std::shared_ptr<const KeySpan> get() const;
  void set(KeySpan span);

  void save(RecordWriter& writer) const;
  void load(RecordReader& reader);

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const KeySpan> span_;  // Guarded by mutex_.
};

}  // namespace tiercel
