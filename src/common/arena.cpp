#include "common/arena.h"

#include <algorithm>

#include "common/interruption.h"

namespace tiercel {
namespace {

// Blocks double between these sizes. With their padding they fill whole pages.
constexpr std::size_t kFirstBlockBytes = 32 * 1024;
constexpr std::size_t kMaxBlockDoublings = 6;
constexpr std::size_t kTextChunkBytes = 16 * 1024 - kSimdPadding;

}  // namespace

Arena::Arena(Arena&& other) noexcept : pool_(other.pool_) { *this = std::move(other); }

Arena& Arena::operator=(Arena&& other) noexcept {
  pool_ = other.pool_;
  blocks_ = std::exchange(other.blocks_, {});
  blocks_in_use_ = std::exchange(other.blocks_in_use_, 0);
  reserved_bytes_ = std::exchange(other.reserved_bytes_, 0);
  next_ = std::exchange(other.next_, nullptr);
  end_ = std::exchange(other.end_, nullptr);
  text_next_ = std::exchange(other.text_next_, nullptr);
  text_end_ = std::exchange(other.text_end_, nullptr);
  return *this;
}

Arena::~Arena() = default;

void Arena::advance(std::size_t bytes) {
  throw_if_interrupted();  // One batch of long values can take seconds to make.
  if (blocks_in_use_ == blocks_.size() || blocks_[blocks_in_use_].size() < bytes) {
    const std::size_t usual = (kFirstBlockBytes << std::min(blocks_in_use_, kMaxBlockDoublings)) - kSimdPadding;
    Buffer block = pool_->allocate(std::max(bytes, usual));
    if (blocks_in_use_ == blocks_.size()) blocks_.emplace_back();
    reserved_bytes_ += block.size() - blocks_[blocks_in_use_].size();
    blocks_[blocks_in_use_] = std::move(block);
  }
  const Buffer& block = blocks_[blocks_in_use_++];
  next_ = block.data();
  end_ = next_ + block.size();
}

char* Arena::refill_text(std::size_t bytes) {
  if (bytes > kTextChunkBytes / 4) return allocate<char>(bytes);
  text_next_ = allocate<char>(kTextChunkBytes);
  text_end_ = text_next_ + kTextChunkBytes;
  return std::exchange(text_next_, text_next_ + bytes);
}

void Arena::reset() {
#ifdef __SANITIZE_ADDRESS__
  blocks_.clear();  // So that a vector that is used too late is reported.
  reserved_bytes_ = 0;
#endif
  blocks_in_use_ = blocks_.empty() ? 0 : 1;
  next_ = blocks_.empty() ? nullptr : blocks_[0].data();
  end_ = blocks_.empty() ? nullptr : next_ + blocks_[0].size();
  text_next_ = text_end_ = nullptr;
}

}  // namespace tiercel
