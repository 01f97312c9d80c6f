#include "gpu/operators/chain.h"

#include <algorithm>

namespace tiercel::gpu {

void PieceCursor::start(std::uint64_t position_count, std::uint64_t first_piece_rows) {
  next_ = 0;
  end_ = position_count;
  piece_rows_ = first_piece_rows;
}

std::optional<Piece> PieceCursor::next(Run& run) {
  if (next_ == end_) return std::nullopt;
  if (next_ != 0) run.stream().wait();
  run.query().check_interrupt();
  // A launch needs up to three bits for each position.
  const std::uint64_t affordable =
      std::max<std::uint64_t>(run.device().available_bytes() / 2 / kTileRows, 1) * kTileRows;
  const Piece piece = {next_ / kTileRows, std::min({end_ - next_, piece_rows_, affordable})};
  next_ += piece.position_count;
  piece_rows_ = std::min(4 * piece_rows_, kMaxPieceRows);
  return piece;
}

void add_stage(ChainList& chains, const RowStage& stage) {
  for (Chain& chain : chains) chain.stages.push_back(stage);
}

}  // namespace tiercel::gpu
