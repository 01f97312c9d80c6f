// Finds the frame of each row of a batch.
#pragma once

#include <array>

#include "execution/window/window_rows.h"

namespace tiercel {

// A frame is up to three ranges in ascending order, since EXCLUDE TIES cuts two gaps into it.
struct Frames {
  std::size_t count = 0;
  std::size_t piece_count = 1;
  std::array<Ranges, 3> all_pieces;

  std::span<const Ranges> pieces() const { return {all_pieces.data(), piece_count}; }
};

class FrameFinder {
 public:
  FrameFinder(const WindowCall& call, WindowRows& rows);

  Frames find(const WindowBatch& batch) const;

 private:
  // The start or the end of the frames.
  struct Edge {
    FrameBound bound;
    const FrameOffset& offset;
    bool is_end;
    Vector keys;  // For a RANGE offset.
  };

  const RowIndex* find_edge(const Edge& edge, const WindowBatch& batch, const Ranges& peers) const;
  const std::int64_t* read_steps(const Edge& edge, const WindowBatch& batch) const;
  void step_by_rows(const Edge& edge, const WindowBatch& batch, RowIndex* places) const;
  void step_by_groups(const Edge& edge, const WindowBatch& batch, RowIndex* places) const;
  void search_by_key(const Edge& edge, const WindowBatch& batch, const Ranges& peers, RowIndex* places) const;
  Frames exclude(const Ranges& frames, const WindowBatch& batch, const Ranges& peers) const;

  FrameShape shape_;
  const WindowRows& rows_;
  const MarkedRows* peers_ = nullptr;  // If the frames depend on them.
  Edge start_;
  Edge end_;
};

}  // namespace tiercel
