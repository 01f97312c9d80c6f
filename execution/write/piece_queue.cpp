#include "execution/write/piece_queue.h"

namespace tiercel {
namespace {

// With a rough cost for each piece, since very many small ones add up.
std::size_t bytes_of(const std::vector<PlacedPiece>& pieces) {
  constexpr std::size_t kPieceBytes = 256;
  std::size_t bytes = 0;
  for (const PlacedPiece& placed : pieces) bytes += placed.piece->bytes.size() + kPieceBytes;
  return bytes;
}

void put_away(PlacedPiece& placed, const SourceContext& context) {
  SpoolWriter writer = context.spool->start("");
  writer.append(std::as_bytes(std::span(placed.piece->bytes.view().data(), placed.piece->bytes.size())));
  placed.spooled = std::move(writer).finish(0);
  placed.piece->bytes = PieceBytes(context.memory);
}

void bring_back(PlacedPiece& placed) {
  const std::size_t size = placed.spooled->size_bytes();
  char* const start = placed.piece->bytes.room(size);
  placed.spooled->read(0, std::as_writable_bytes(std::span(start, size)));
  placed.piece->bytes.end_at(start + size);
}

}  // namespace

void PieceQueue::add(Position position, std::vector<PlacedPiece> pieces) {
  if (!has_room_for(position, bytes_of(pieces))) {
    write_ready(true);  // If it is the disk that is slow, this is the brake.
    if (!has_room_for(position, bytes_of(pieces))) {
      for (PlacedPiece& placed : pieces) put_away(placed, context_);
    }
  }
  {
    const std::scoped_lock lock(mutex_);
    waiting_bytes_ += bytes_of(pieces);
    waiting_.emplace(position, std::move(pieces));
  }
  write_ready(false);
}

void PieceQueue::write_ready(bool waits) {
  std::unique_lock lock(writing_mutex_, std::defer_lock);
  if (waits) lock.lock();
  if ((!waits && !lock.try_lock()) || has_failed_) return;
  has_failed_ = true;  // Unless the end is reached.
  while (std::optional<std::vector<PlacedPiece>> pieces = take_next()) {
    for (PlacedPiece& placed : *pieces) {
      if (placed.spooled != nullptr) bring_back(placed);
      output_.write(placed.folder, *placed.piece);
      placed.piece.reset();
    }
  }
  has_failed_ = false;
}

bool PieceQueue::has_room_for(Position position, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  return waiting_.empty() || position == next_ || waiting_bytes_ + bytes <= max_waiting_bytes_;
}

std::optional<std::vector<PlacedPiece>> PieceQueue::take_next() {
  const std::scoped_lock lock(mutex_);
  next_ = skip_finished_(next_);
  auto entry = waiting_.extract(next_);
  if (!entry) return std::nullopt;
  ++next_.second;
  waiting_bytes_ -= bytes_of(entry.mapped());
  return std::move(entry.mapped());
}

}  // namespace tiercel
