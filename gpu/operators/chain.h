// A pipeline for the device that has no sink yet: a feed, cheap tests for the sieve, and stages that each yield at most
// one row. A test or a stage is a function that writes its code.
//
// That code sees `arguments`, `first` (the position of the tile's first row) and `row` (within the tile). A stage drops
// its row by returning Verdict::kFiltered.
#pragma once

#include "gpu/codegen/kernel_writer.h"
#include "gpu/operators/run.h"

namespace tiercel::gpu {

// What one launch covers.
struct Piece {
  std::uint64_t first_tile = 0;
  std::uint64_t position_count = 0;
};

// Where a chain's rows come from.
class Feed {
 public:
  virtual ~Feed() = default;

  // Writes size(), may_match() and the data members of the kernel's Tile.
  virtual void write_tile(KernelWriter& writer) = 0;
  // Defines its columns, for one row.
  virtual void bind_row(KernelWriter& writer) = 0;
  // In the sieve, before a loop over the run from `first_row`, in which `i` counts and `alive` says that the row is
  // still wanted. It may load the run's columns, or clear bits of `mask`.
  virtual void bind_run(KernelWriter& writer, const ColumnList& /*columns*/) { bind_row(writer); }
  virtual void write_sieve_start(KernelWriter& /*writer*/) {}
  virtual bool can_sieve(ColumnId /*column*/) const { return true; }
  virtual bool is_stored() const { return false; }

  // The kernel's parameters refer to a piece until the next call. After the last it starts over.
  virtual std::optional<Piece> next(Run& run) = 0;
  // For the text of the current piece.
  virtual const Pins& pins() const = 0;
};

// Cuts positions into pieces. It waits between them, so that an interruption is noticed.
class PieceCursor {
 public:
  // Pieces grow from `first_piece_rows`, which is whole tiles.
  void start(std::uint64_t position_count, std::uint64_t first_piece_rows = kMaxPieceRows);
  std::optional<Piece> next(Run& run);

 private:
  static constexpr std::uint64_t kMaxPieceRows = std::uint64_t{1} << 30;

  std::uint64_t next_ = 0;
  std::uint64_t end_ = 0;
  std::uint64_t piece_rows_ = 0;
};

struct SieveTest {
  ColumnList columns;
  std::function<std::string(KernelWriter&)> passes;
  // If set, source text that says for a whole launch whether to test at all.
  std::function<std::string(KernelWriter&)> applies;
};

using RowStage = std::function<void(KernelWriter&)>;

// More rows than any launch will ever see.
inline constexpr Int128 kUnboundedRows = Int128{1} << 48;

struct Chain {
  std::shared_ptr<Feed> feed;
  Int128 max_rows = kUnboundedRows;
  ExprList sieve_conditions;           // They are tested together, so that their loads overlap.
  std::vector<SieveTest> sieve_tests;  // Each comes after those, for the rows that are left.
  std::vector<RowStage> stages;
};

// The chains that together yield a node's rows, in order.
using ChainList = std::vector<Chain>;

void add_stage(ChainList& chains, const RowStage& stage);

}  // namespace tiercel::gpu
