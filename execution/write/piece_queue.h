// Takes encoded pieces from workers in any order, and writes them in row order. Whichever worker finds the next piece
// ready writes it. Nobody waits for a piece: those that would take too much memory behind a slow one go to the spool.
#pragma once

#include <functional>
#include <mutex>

#include "common/spool.h"
#include "execution/write/row_group_queue.h"
#include "formats/copy/copy_output.h"

namespace tiercel {

struct PlacedPiece {
  std::string folder;  // As CopyOutput::write() takes it.
  std::unique_ptr<FilePiece> piece;
  std::shared_ptr<const File> spooled;  // If it has the bytes.
};

class PieceQueue {
 public:
  using Position = PendingRowGroup::Position;
  // As RowGroupQueue::skip_finished().
  using SkipFinished = std::function<Position(Position)>;

  PieceQueue(CopyOutput& output, SkipFinished skip_finished, std::size_t max_waiting_bytes, SourceContext context)
      : output_(output),
        skip_finished_(std::move(skip_finished)),
        max_waiting_bytes_(max_waiting_bytes),
        context_(std::move(context)) {}

  void add(Position position, std::vector<PlacedPiece> pieces);
  // Writes what is ready. Unless it `waits`, it leaves that to a worker that is writing already.
  void write_ready(bool waits);
  bool is_empty() const { return waiting_.empty(); }

 private:
  bool has_room_for(Position position, std::size_t bytes);
  std::optional<std::vector<PlacedPiece>> take_next();

  CopyOutput& output_;
  SkipFinished skip_finished_;
  std::size_t max_waiting_bytes_;
  SourceContext context_;

  std::mutex writing_mutex_;  // Taken before mutex_.
  bool has_failed_ = false;   // Guarded by writing_mutex_.
  std::mutex mutex_;          // Guards the rest.
  std::map<Position, std::vector<PlacedPiece>> waiting_;
  std::size_t waiting_bytes_ = 0;
  Position next_;
};

}  // namespace tiercel
