// Columns and dictionaries of an Arrow file in memory, and how the workers of a scan share them.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "formats/arrow/arrow_encodings.h"
#include "formats/arrow/ipc/ipc_index.h"

namespace tiercel::ipc {

// Some rows of one column of one record batch, checked by check_arrow_column().
class LoadedColumn {
 public:
  // Null if those rows cannot be had apart from the others of their batch.
  static std::shared_ptr<const LoadedColumn> load(const File& file, const StoredBatch& batch, const Column& column,
                                                  std::size_t first, std::size_t count, MemoryPool& memory);

  LoadedColumn(const File& file, const StoredBatch& batch, std::size_t first_row, MemoryPool& memory)
      : first_row_(first_row), run_ends_(file, batch, memory), values_(file, batch, memory) {}

  // `first` counts from the start of the batch.
  Vector read(const ArrowField& field, const ArrowDictionary& dictionary, std::size_t first, std::size_t count,
              Arena& arena) const {
    return read_arrow_column(field, array_, dictionary, first - first_row_, count, arena);
  }

 private:
  std::size_t first_row_;
  LoadedArray run_ends_;
  LoadedArray values_;
  ArrowArray* children_[2] = {&run_ends_.array(), &values_.array()};
  ArrowArray array_{};
};

class LoadedDictionary {
 public:
  // Without an entry it is empty.
  LoadedDictionary(const File& file, const DictionaryEntry* entry, const ArrowFormat& format,
                   const SourceContext& context);

  const ArrowDictionary& entries() const { return entries_; }

 private:
  std::deque<LoadedArray> parts_;
  Arena arena_;
  ArrowDictionary entries_;
};

// Lets threads that want the same thing at the same time load it once. It keeps nothing that no thread holds.
template <typename Key, typename Loaded>
class SharedLoads {
 public:
  std::shared_ptr<const Loaded> get(const Key& key, const auto& load) {
    const std::shared_ptr<Slot> slot = slot_for(key);
    const std::scoped_lock lock(slot->mutex);
    if (slot->loaded == nullptr) slot->loaded = load();
    return {slot, slot->loaded.get()};
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::shared_ptr<const Loaded> loaded;  // Guarded by mutex.
  };

  std::shared_ptr<Slot> slot_for(const Key& key) {
    const std::scoped_lock lock(mutex_);
    if (slots_.size() > sweep_size_) {
      std::erase_if(slots_, [](const auto& entry) { return entry.second.expired(); });
      sweep_size_ = 2 * slots_.size();
    }
    std::shared_ptr<Slot> slot = slots_[key].lock();
    if (slot == nullptr) slots_[key] = slot = std::make_shared<Slot>();
    return slot;
  }

  std::mutex mutex_;
  std::map<Key, std::weak_ptr<Slot>> slots_;  // Both are guarded by mutex_.
  std::size_t sweep_size_ = 0;
};

}  // namespace tiercel::ipc
