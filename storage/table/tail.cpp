#include "storage/table/tail.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "storage/segment_encoder.h"
#include "storage/table/key_index.h"

namespace tiercel {

class Tail::Store {
 public:
  Store(const TableShape& shape, std::size_t capacity, MemoryPool& memory) : capacity_(capacity), text_(memory) {
    for (const Field& field : shape.schema) {
      const Lane lane = field.type.full_lane();
      columns_.push_back({lane, memory.allocate(capacity * lane_bytes(lane)), memory.allocate(capacity)});
    }
    for (std::size_t i = 0; i < shape.indexes.size(); ++i) {
      chains_.push_back({memory.allocate(capacity * sizeof(std::uint64_t)), memory.allocate(capacity * sizeof(Link)),
                         std::vector<std::atomic<Link>>(2 * capacity)});
    }
  }

  bool try_claim(std::size_t first, std::size_t count) {
    return first + count <= capacity_ && claimed_.compare_exchange_strong(first, first + count);
  }

  // The caller has claimed the rows.
  void write(std::size_t column_index, std::size_t first, Vector values, std::size_t count, Arena& scratch) {
    const Column& column = columns_[column_index];
    store_in_layout(values, count, {.lane = column.lane}, column.at(first), scratch);
    auto* nulls = column.nulls.as<bool>() + first;
    for (std::size_t row = 0; row < count; ++row) nulls[row] = !values.is_valid(row);
    if (column.lane != Lane::kString) return;
    auto* strings = column.values.as<StringRef>() + first;
    for (std::size_t row = 0; row < count; ++row) {
      if (!strings[row].is_inline()) strings[row] = nulls[row] ? StringRef{} : copy_string(strings[row].view(), text_);
    }
  }

  // Enters rows that were just written in the hash tables.
  void link(const TableShape& shape, std::size_t first, std::size_t count, Arena& scratch) {
    for (std::size_t index = 0; index < chains_.size(); ++index) {
      const std::vector<std::size_t>& key = shape.indexes[index].columns;
      Chains& chains = chains_[index];
      auto* hashes = chains.hashes.as<std::uint64_t>();
      for (std::size_t i = 0; i < key.size(); ++i) {
        const Column& column = columns_[key[i]];
        hash_key_column(i, {.data = column.at(first), .lane = column.lane}, count, hashes + first, scratch);
      }
      for (std::size_t row = first; row < first + count; ++row) {
        if (std::ranges::any_of(key, [&](std::size_t column) { return columns_[column].nulls.as<bool>()[row]; }))
          continue;
        std::atomic<Link>& head = chains.heads[hashes[row] & (chains.heads.size() - 1)];
        chains.links.as<Link>()[row] = head.load(std::memory_order_relaxed);
        head.store(static_cast<Link>(row + 1), std::memory_order_release);
      }
    }
  }

  void find(std::size_t index, std::uint64_t hash, std::size_t size, RowId first_id, std::vector<RowId>& rows) const {
    const Chains& chains = chains_[index];
    Link link = chains.heads[hash & (chains.heads.size() - 1)].load(std::memory_order_acquire);
    for (; link != 0; link = chains.links.as<Link>()[link - 1]) {
      if (link <= size && chains.hashes.as<std::uint64_t>()[link - 1] == hash) rows.push_back(first_id + link - 1);
    }
  }

  // A copy, since kernels read past the last row, where another thread may be writing.
  Vector read(std::size_t column_index, std::size_t first, std::size_t count, Arena& arena) const {
    const Column& column = columns_[column_index];
    auto* data = arena.allocate<std::byte>(count * lane_bytes(column.lane));
    std::memcpy(data, column.at(first), count * lane_bytes(column.lane));
    const std::span nulls(column.nulls.as<bool>() + first, count);
    if (std::ranges::find(nulls, true) == nulls.end()) return {.data = data, .lane = column.lane};
    auto* validity = arena.allocate_zeroed<std::uint64_t>(mask_words(count));
    for (std::size_t row = 0; row < count; ++row) {
      if (!nulls[row]) set_bit(validity, row);
    }
    return {.data = data, .validity = validity, .lane = column.lane};
  }

  StoredSegmentPtr segment(std::size_t column_index, std::size_t size) {
    const std::scoped_lock lock(mutex_);
    Column& column = columns_[column_index];
    if (!column.encoded || column.encoded->row_count() != size) {
      Arena scratch(text_.pool());
      const VectorPiece piece = {read(column_index, 0, size, scratch), size};
      column.encoded = StoredSegment::make(encode_segment(column.lane, {&piece, 1}, scratch));
    }
    return column.encoded;
  }

 private:
  using Link = std::uint16_t;  // One more than a row's position, or 0 at the end of a chain.

  struct Column {
    Lane lane;
    Buffer values;
    Buffer nulls;              // A byte for each row, so that a reader and a writer share none.
    StoredSegmentPtr encoded;  // Guarded by mutex_.

    std::byte* at(std::size_t row) const { return values.data() + row * lane_bytes(lane); }
  };
  // A chain runs from the newest row to the oldest.
  struct Chains {
    Buffer hashes;
    Buffer links;
    std::vector<std::atomic<Link>> heads;
  };

  std::size_t capacity_;  // A power of two.
  std::atomic<std::size_t> claimed_ = 0;
  std::vector<Column> columns_;
  std::vector<Chains> chains_;
  Arena text_;
  std::mutex mutex_;
};

void Tail::append(std::span<const Vector> columns, std::size_t first, std::size_t count, const TableShape& shape,
                  bool is_large_table, MemoryPool& memory) {
  constexpr std::size_t kMinCapacity = 32;
  Arena scratch(memory);
  std::size_t first_unlinked = size_;
  if (!store_ || !store_->try_claim(size_, count)) {
    const std::size_t capacity = std::clamp(std::bit_ceil(2 * (size_ + count)), kMinCapacity, kMaxRows);
    auto own = std::make_shared<Store>(shape, is_large_table ? kMaxRows : capacity, memory);
    own->try_claim(0, size_ + count);
    for (std::size_t column = 0; column < columns.size() && size_ != 0; ++column) {
      own->write(column, 0, read(column, 0, size_, scratch), size_, scratch);
    }
    store_ = std::move(own);
    first_unlinked = 0;
  }
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const Vector values = first == 0 ? columns[column] : slice(columns[column], first, count, scratch);
    store_->write(column, size_, values, count, scratch);
  }
  size_ += count;
  store_->link(shape, first_unlinked, size_ - first_unlinked, scratch);
}

Vector Tail::read(std::size_t column, std::size_t first, std::size_t count, Arena& arena) const {
  return store_->read(column, first, count, arena);
}

StoredSegmentPtr Tail::segment(std::size_t column) const { return store_->segment(column, size_); }

void Tail::find(std::size_t index, std::uint64_t hash, RowId first_id, std::vector<RowId>& rows) const {
  if (size_ != 0) store_->find(index, hash, size_, first_id, rows);
}

}  // namespace tiercel
