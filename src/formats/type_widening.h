// Lets a text format take its types from a sample, while every answer is the one that the whole file's types give.
//
// A statement runs at most twice. In the first run, a reader whose sample does not cover its file calls may_guess().
// The statement then gives no row and keeps no change until confirm() has seen every row of the columns that it uses.
// If it fails in a way that types can cause, it is undone and bound again, and this time may_guess() is false: each
// reader settles all of its columns on all of its rows as it opens.
//
// A source that has guessed promises one thing: MorselReader::open() throws kConversion if any row of the morsel, in
// any of ScanOptions::columns, would have led to another type. It does not matter which rows are then read.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "common/error.h"
#include "common/function_ref.h"
#include "common/scheduler.h"
#include "types/table_source.h"

namespace tiercel {

// One for each statement. Any thread may call may_guess(); the rest is for the statement's own.
class TypeGuesses {
 public:
  using SourcePtr = std::shared_ptr<const TableSource>;

  // A reader calls this only when it would guess, and must read every row instead if it returns false.
  bool may_guess();
  // The same, where later rows may also bring further columns. Then open() throws for those too, whatever is scanned.
  bool may_guess_columns() { return may_guess() && (may_lack_columns_ = true); }

  // Whether a source may take its schema from one file, and leave the rest to TableSource::keep_parts().
  bool may_defer();

  // Opens a source, and keeps track of its scans if any reader below it guessed.
  SourcePtr watch(FunctionRef<SourcePtr()> open);
  // The plan has this scan. Of a source that it does not scan at all, every column counts as used.
  void expect_scan(const TableSource& source, std::vector<std::size_t> columns);
  // For what shows a type without reading its column, or cannot be undone. It is called while binding.
  void forbid() { allowed_ = false; }

  bool is_pending() const { return has_deferred_ || !watched_.empty(); }
  // Guesses were made before forbid(), so the statement must be bound again.
  bool are_void() const { return is_pending() && !allowed_; }
  // Whether the error might not arise with the true types.
  bool may_have_caused(const Error& error) const;

  // Reads what the scans so far have left unchecked, and throws as they would. Afterwards nothing is pending.
  void confirm(Scheduler& scheduler, MemoryPool& memory);
  // Lets go of the guesses, and allows no more.
  void abandon();

 private:
  class WatchedSource;

  std::atomic<bool> allowed_ = true;
  bool has_deferred_ = false;
  std::atomic<bool> may_lack_columns_ = false;
  std::atomic<std::size_t> guess_count_ = 0;
  std::vector<std::shared_ptr<WatchedSource>> watched_;
};

}  // namespace tiercel
