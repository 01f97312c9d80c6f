// IN over a list of constants, none of them NULL.
#include <algorithm>

#include "expression/node.h"
#include "expression/row_kernels.h"
#include "types/core/hash.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Up to here a SIMD comparison for each item beats a look-up for each row.
constexpr std::size_t kItemsBeforeBitmap = 4;
constexpr std::size_t kItemsBeforeHashing = 16;
constexpr UInt128 kMaxBitmapSpan = 1 << 18;

// Open addressing, at most a quarter full. The first item fills the empty slots, so that they need no mark.
class IntegerSetNode final : public Node {
 public:
  IntegerSetNode(Node* needle, std::span<const Analysis> items, Arena& arena)
      : needle_(needle),
        filler_(items.front().constant->as_integral()),
        slot_bits_(std::bit_ceil(items.size() * 4) - 1) {
    slots_ = arena.allocate<Int128>(slot_bits_ + 1);
    std::fill_n(slots_, slot_bits_ + 1, filler_);
    for (const Analysis& item : items) *find(item.constant->as_integral()) = item.constant->as_integral();
  }

 private:
  Int128* find(Int128 value) const {
    std::size_t slot = core::hash_int128(value) & slot_bits_;
    while (slots_[slot] != value && slots_[slot] != filler_) slot = (slot + 1) & slot_bits_;
    return &slots_[slot];
  }

  Truth compute_truth(const Frame& frame, const std::uint64_t* live) override {
    const Vector needle = flatten(needle_->evaluate(frame, live), frame.row_count, frame.arena);
    std::uint64_t* found = frame.empty_mask();
    dispatch_integer_lane(needle.lane, [&]<typename T>(T) {
      for_each_set_bit(frame.copy_mask(live), frame.row_count, [&](std::size_t row) {
        const T value = needle.values<T>()[row];
        found[row / 64] |= std::uint64_t{*find(value) == value} << (row % 64);
      });
    });
    return {found, needle.validity};
  }

  Node* needle_;
  Int128 filler_;
  std::size_t slot_bits_;
  Int128* slots_;
};

// Compares sizes and prefixes as 64-bit integers, which settles every item of up to four bytes.
class ShortTextListNode final : public Node {
 public:
  ShortTextListNode(Node* needle, std::span<const Analysis> items, Arena& arena)
      : needle_(needle), heads_(arena.allocate<std::int64_t>(items.size())) {
    for (const Analysis& item : items) {
      items_.push_back(copy_string(item.constant->as_string(), arena));
      heads_[items_.size() - 1] = static_cast<std::int64_t>(items_.back().head_word());
    }
  }

 private:
  Truth compute_truth(const Frame& frame, const std::uint64_t* live) override {
    const Vector needle = flatten(needle_->evaluate(frame, live), frame.row_count, frame.arena);
    const auto* texts = needle.values<StringRef>();
    auto* heads = frame.arena.allocate<std::int64_t>(frame.row_count);
    for (std::size_t row = 0; row < frame.row_count; ++row)
      heads[row] = static_cast<std::int64_t>(texts[row].head_word());

    std::uint64_t* missing = frame.copy_mask(live);
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const Vector head = {.data = heads_ + i, .lane = Lane::kInt64, .form = VectorForm::kConstant};
      std::uint64_t* matches =
          compare_rows(Relation::kEqual, flat_vector(heads), head, nullptr, frame.row_count, frame.arena);
      if (items_[i].size() > 4) {
        intersect_mask(matches, missing, frame.row_count);
        for_each_set_bit(matches, frame.row_count, [&](std::size_t row) {
          if (texts[row] != items_[i]) clear_bit(matches, row);
        });
      }
      remove_rows(missing, matches, true, nullptr, frame.row_count);
    }
    return {invert_bits(missing, frame.row_count, frame.arena), needle.validity};
  }

  Node* needle_;
  std::int64_t* heads_;
  std::vector<StringRef> items_;
};

NodePtr make_text_list_node(Node* needle, std::span<const Analysis> items, Arena& arena) {
  if (items.size() <= kItemsBeforeHashing) return std::make_unique<ShortTextListNode>(needle, items, arena);
  TextSet set;
  for (const Analysis& item : items) set.values.push_back(item.constant->as_string());
  std::ranges::sort(set.values);
  set.values.erase(std::unique(set.values.begin(), set.values.end()), set.values.end());
  return make_filter_node(std::move(set), needle);
}

NodePtr make_integer_list_node(Node* needle, std::span<const Analysis> items, Arena& arena) {
  if (items.size() <= kItemsBeforeBitmap) return nullptr;
  IntegerRange range = items.front().facts.range;
  for (const Analysis& item : items) range = range.unite(item.facts.range);
  if (range.span() >= kMaxBitmapSpan) {
    return items.size() > kItemsBeforeHashing ? std::make_unique<IntegerSetNode>(needle, items, arena) : nullptr;
  }
  const std::size_t bit_count = static_cast<std::size_t>(range.span()) + 1;
  auto* words = arena.allocate_zeroed<std::uint64_t>(mask_words(bit_count));
  for (const Analysis& item : items) set_bit(words, static_cast<std::size_t>(item.constant->as_integral() - range.min));
  if (count_set_bits(words, bit_count) == bit_count) return make_filter_node(range, needle);
  return make_filter_node(KeyBitmap{range, words}, needle);
}

}  // namespace

NodePtr make_list_node(Node* needle, std::span<const Analysis> items, Arena& arena) {
  if (items.empty()) return nullptr;
  const Type& type = items.front().type;
  if (type.is_string()) return make_text_list_node(needle, items, arena);
  return type.is_integral() ? make_integer_list_node(needle, items, arena) : nullptr;
}

}  // namespace tiercel
