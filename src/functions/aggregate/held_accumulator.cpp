// Appends rows to their groups' chains. The columns of a state are its first chunk, its last chunk and its row count.
#include "functions/aggregate/group_array.h"
#include "functions/aggregate/held_rows.h"
#include "functions/aggregate/order_encoder.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class HeldAccumulator final : public Accumulator {
 public:
  explicit HeldAccumulator(const AccumulatorContext& context)
      : cursors_(context.strings.pool()),
        chains_(context.strings.pool()),
        memory_(context.strings),
        layout_(context.arguments[0].layout()),
        order_(context.arguments.subspan(1)),
        argument_count_(context.arguments.size()),
        value_bytes_(lane_bytes(held_lane(layout_.lane))),
        row_bytes_(value_bytes_ + (argument_count_ > 1 ? lane_bytes(order_.lane()) : 0)) {}

  void resize(std::size_t group_count) override {
    if (group_count == 0) {  // The arena may have been emptied too.
      slab_ = {};
      slab_bytes_ = 0;
    }
    cursors_.resize_zeroed(group_count);
    chains_.resize_zeroed(group_count);
  }

  void update(const GroupedRows& rows, const Vector* arguments, Arena& scratch) override {
    std::size_t count = rows.count();
    const RowIndex* groups = rows.groups(scratch);
    Vector values = to_held(arguments[0], count, layout_, scratch);
    Vector keys = argument_count_ > 1 ? order_.encode(arguments + 1, count, scratch) : values;
    if (values.validity != nullptr) {
      auto* validity = scratch.allocate<std::uint64_t>(mask_words(count));
      fill_mask(validity, count);
      intersect_mask(validity, std::exchange(values.validity, nullptr), count);
      const std::size_t valid_count = count_set_bits(validity, count);
      if (valid_count == 0) return;
      groups = rows.select(validity, valid_count, scratch).groups(scratch);
      values = compress(values, validity, count, valid_count, scratch);
      keys = compress(keys, validity, count, valid_count, scratch);
      count = valid_count;
    }
    const std::byte* value_bytes = own(values, count, scratch);
    const std::byte* key_bytes = argument_count_ > 1 ? own(keys, count, scratch) : nullptr;
    if (value_bytes_ == 8) {
      append_with_keys<8>(groups, value_bytes, key_bytes, count);
    } else {
      append_with_keys<16>(groups, value_bytes, key_bytes, count);
    }
  }

  void merge(const GroupedRows& rows, const Vector* states, Arena& scratch) override {
    const auto column = [&](std::size_t i) { return to_lane(states[i], rows.count(), Lane::kInt64, scratch); };
    const auto* firsts = column(0).values<std::int64_t>();
    const auto* lasts = column(1).values<std::int64_t>();
    const auto* counts = column(2).values<std::int64_t>();
    const RowIndex* groups = rows.groups(scratch);
    for (std::size_t row = 0; row < rows.count(); ++row) {
      if (counts[row] == 0) continue;
      Chain& chain = chains_.data()[groups[row]];
      chain.capacity = seal(groups[row]);
      cursors_.data()[groups[row]] = {};
      chain.link({std::bit_cast<HeldChunk*>(firsts[row]), std::bit_cast<HeldChunk*>(lasts[row]),
                  static_cast<std::size_t>(counts[row])});
    }
  }

  void read(std::size_t first_group, std::size_t group_count, Vector* states, Arena& scratch) const override {
    auto* firsts = scratch.allocate<std::int64_t>(group_count);
    auto* lasts = scratch.allocate<std::int64_t>(group_count);
    auto* counts = scratch.allocate<std::int64_t>(group_count);
    for (std::size_t i = 0; i < group_count; ++i) {
      const Chain& chain = chains_.data()[first_group + i];
      firsts[i] = std::bit_cast<std::int64_t>(chain.first);
      lasts[i] = std::bit_cast<std::int64_t>(chain.last);
      counts[i] = static_cast<std::int64_t>(seal(first_group + i));
    }
    states[0] = flat_vector(firsts);
    states[1] = flat_vector(lasts);
    states[2] = flat_vector(counts);
  }

 private:
  // The free part of a group's last chunk. It is apart from the chain because every row touches it.
  struct Cursor {
    std::byte* next;
    std::byte* end;
  };

  struct Chain {
    HeldChunk* first;
    HeldChunk* last;
    std::size_t capacity;  // In rows.

    void link(const Chain& later) {
      (first == nullptr ? first : last->next) = later.first;
      last = later.last;
      capacity += later.capacity;
    }
  };

  // Tells the last chunk where its rows end, and returns the group's row count.
  std::size_t seal(std::size_t group) const {
    const Cursor& cursor = cursors_.data()[group];
    const Chain& chain = chains_.data()[group];
    if (cursor.next == cursor.end) return chain.capacity;
    chain.last->end = cursor.next;
    return chain.capacity - static_cast<std::size_t>(cursor.end - cursor.next) / row_bytes_;
  }

  const std::byte* own(const Vector& column, std::size_t count, Arena& scratch) {
    if (column.lane != Lane::kString || column.stable) return column.values<std::byte>();
    auto* owned = scratch.allocate<StringRef>(count);
    for (std::size_t row = 0; row < count; ++row) {
      const StringRef& text = column.values<StringRef>()[row];
      owned[row] = text.is_inline() ? text : copy_string(text.view(), memory_);
    }
    return reinterpret_cast<const std::byte*>(owned);
  }

  template <std::size_t kValueBytes>
  void append_with_keys(const RowIndex* groups, const std::byte* values, const std::byte* keys, std::size_t count) {
    if (row_bytes_ == kValueBytes) return append<kValueBytes, 0>(groups, values, keys, count);
    if (row_bytes_ == kValueBytes + 8) return append<kValueBytes, 8>(groups, values, keys, count);
    append<kValueBytes, 16>(groups, values, keys, count);
  }

  template <std::size_t kValueBytes, std::size_t kKeyBytes>
  void append(const RowIndex* groups, const std::byte* values, const std::byte* keys, std::size_t count) {
    constexpr std::size_t kAhead = 16;
    Cursor* cursors = cursors_.data();
    for (std::size_t row = 0; row < count; ++row) {
      if (row + 2 * kAhead < count) {
        __builtin_prefetch(&cursors[groups[row + 2 * kAhead]]);
        __builtin_prefetch(cursors[groups[row + kAhead]].next, 1);
      }
      Cursor& cursor = cursors[groups[row]];
      if (cursor.next == cursor.end) [[unlikely]] {
        add_chunk(groups[row]);
      }
      std::byte* const out = std::exchange(cursor.next, cursor.next + kValueBytes + kKeyBytes);
      std::memcpy(out, values + row * kValueBytes, kValueBytes);
      if constexpr (kKeyBytes != 0) std::memcpy(out + kValueBytes, keys + row * kKeyBytes, kKeyBytes);
    }
  }

  // Chunks grow with their group, so that a small one wastes little and a large one has few.
  void add_chunk(std::size_t group) {
    constexpr std::size_t kMinChunkRows = 4;
    constexpr std::size_t kMaxChunkRows = 1024;
    Chain& chain = chains_.data()[group];
    const std::size_t capacity = std::min(kMinChunkRows + chain.capacity / 2, kMaxChunkRows);
    std::byte* const start = take_bytes(sizeof(HeldChunk) + capacity * row_bytes_);
    auto* chunk = new (start) HeldChunk{nullptr, slab_.next};
    chain.link({chunk, chunk, capacity});
    cursors_.data()[group] = {start + sizeof(HeldChunk), chunk->end};
  }

  std::byte* take_bytes(std::size_t bytes) {
    constexpr std::size_t kMaxSlabBytes = (512 << 10) - 2 * kSimdPadding;
    if (bytes > static_cast<std::size_t>(slab_.end - slab_.next)) {
      slab_bytes_ = std::min(2 * slab_bytes_ + 4 * bytes, kMaxSlabBytes);
      slab_.next = memory_.allocate<std::byte>(slab_bytes_);
      slab_.end = slab_.next + slab_bytes_;
    }
    return std::exchange(slab_.next, slab_.next + bytes);
  }

  GroupArray<Cursor> cursors_;
  GroupArray<Chain> chains_;
  Arena& memory_;
  Cursor slab_{};  // What chunks are cut from.
  std::size_t slab_bytes_ = 0;
  ColumnLayout layout_;
  OrderEncoder order_;
  std::size_t argument_count_;
  std::size_t value_bytes_;
  std::size_t row_bytes_;
};

}  // namespace

constinit const AccumulatorKind kHeldValues{
    .make = make_accumulator<HeldAccumulator>, .column_count = 3, .ignores_order = true, .holds_rows = true};
constinit const AccumulatorKind kHeldSequence{
    .make = make_accumulator<HeldAccumulator>, .column_count = 3, .takes_nulls = true, .holds_rows = true};

}  // namespace tiercel
