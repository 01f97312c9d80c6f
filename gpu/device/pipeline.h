// The loop of every generated kernel, and the sinks that are not groupings.
//
// A warp works alone on a unit of rows. It sieves kStepRows of them at once, a run to a lane, with wide loads and no
// branches. The survivors queue up in order, and go through the rest of the pipeline one to a lane, so lanes stay busy
// however few pass. The generator supplies `Tile`:
//
//   static UInt32 size(arguments, tile)       its number of rows, perhaps 0
//   Tile{arguments, tile}
//   bool may_match()                          false if its bounds rule out every row
//   UInt32 sieve(first_row, mask)             clears the bits of a run's rows that fail the cheap tests
//   Verdict process(row, sink)                all the rest, for one row; it ends in one call of the sink
#pragma once

#include "gpu/device/values.h"
#include "gpu/device/warp.h"

namespace tiercel::gpu {

template <typename T>
TIERCEL_INLINE const T& parameter(const PipelineArguments& arguments, UInt32 offset) {
  return *reinterpret_cast<const T*>(arguments.parameters + offset);
}

// A column that an earlier launch or the host wrote.
struct ColumnView {
  void* values;
  UInt8* validity;

  template <typename T>
  TIERCEL_INLINE T get(UInt64 row) const {
    if constexpr (sizeof(T) <= 8) {
      return load_read_only(static_cast<const T*>(values) + row);
    } else {
      return static_cast<const T*>(values)[row];
    }
  }
  template <typename T>
  TIERCEL_INLINE void set(UInt64 row, T value) const {
    static_cast<T*>(values)[row] = value;
  }
  TIERCEL_INLINE bool is_valid(UInt64 row) const { return load_read_only(validity + row) != 0; }
};

// The CPU's answer, if it has given one. Otherwise it records the question, and the caller defers its row.
TIERCEL_NO_INLINE const Answer* ask(const PipelineArguments& arguments, UInt64 operation, Words a = {}, Words b = {}) {
  const Question question = {{operation, a.low, a.high, b.low, b.high}};
  const DeferralView& deferral = arguments.deferral;
  for (UInt64 low = 0, high = deferral.answer_count; low < high;) {
    const UInt64 middle = (low + high) / 2;
    const Answer* answer = deferral.answers + middle;
    if (answer->question < question) {
      low = middle + 1;
    } else if (question < answer->question) {
      high = middle;
    } else {
      return answer;
    }
  }
  const UInt64 index = atomic_add(&arguments.status->question_count, 1);
  if (index < deferral.question_capacity) deferral.questions[index] = question;
  return nullptr;
}

// The hooks of a sink. Every lane of a warp calls each, and the whole block constructs and finishes it.
// This one suits a pipeline whose only effect is to mark build rows.
class NoSink {
 public:
  TIERCEL_INLINE explicit NoSink(const PipelineArguments& /*arguments*/) {}
  TIERCEL_INLINE bool begin_unit(UInt64 /*unit*/) { return true; }
  TIERCEL_INLINE void note_run(UInt64 /*position*/, UInt32 /*mask*/) {}
  // Whether to process the survivor of the sieve that has `rank` others before it in the unit.
  TIERCEL_INLINE bool begin_row(UInt32 /*rank*/) { return true; }
  TIERCEL_INLINE void end_row(UInt64 /*position*/, bool /*processed*/, Verdict /*verdict*/) {}
  TIERCEL_INLINE void end_unit(UInt64 /*unit*/) {}
  TIERCEL_INLINE void finish() {}
};

// See RowOutputView. A stalled row stays among the kept, and is counted by the launch that settles it.
class RowSink : public NoSink {
 public:
  TIERCEL_INLINE explicit RowSink(const PipelineArguments& arguments) : NoSink(arguments), arguments_(arguments) {}

  TIERCEL_INLINE bool writes() const { return output().window_rows != 0; }
  // Of the row in the window.
  TIERCEL_INLINE UInt64 place() const { return place_; }

  TIERCEL_INLINE bool begin_unit(UInt64 unit) {
    kept_count_ = 0;
    if (!writes()) return true;
    const UInt64 first = output().offsets[unit];
    const UInt64 end = output().offsets[unit + 1];
    first_place_ = first - output().window_first;
    return first < end && end > output().window_first && first < output().window_first + output().window_rows;
  }
  TIERCEL_INLINE void note_run(UInt64 position, UInt32 mask) {
    if (arguments_.selection == nullptr && mask != 0) {
      reinterpret_cast<UInt8*>(output().kept)[position / kRunRows] = static_cast<UInt8>(mask);
    }
  }
  TIERCEL_INLINE bool begin_row(UInt32 rank) {
    place_ = first_place_ + rank;  // It wraps, before the window.
    return !writes() || place_ < output().window_rows;
  }
  TIERCEL_INLINE void end_row(UInt64 position, bool processed, Verdict verdict) {
    if (writes()) return;
    kept_count_ += count_bits(warp_ballot(verdict == Verdict::kKept));
    if (processed && verdict == Verdict::kFiltered) atomic_and(output().kept + position / 32, ~(1U << position % 32));
  }
  TIERCEL_INLINE void end_unit(UInt64 unit) {
    if (kept_count_ != 0 && lane_index() == 0) atomic_add(output().offsets + unit, kept_count_);
  }

 private:
  TIERCEL_INLINE const RowOutputView& output() const { return arguments_.output; }

  const PipelineArguments& arguments_;
  UInt64 first_place_ = 0;
  UInt64 place_ = 0;
  UInt32 kept_count_ = 0;
};

// The rows of a tile that passed the sieve and wait for a lane.
class RowQueue {
 public:
  TIERCEL_INLINE RowQueue() {
    TIERCEL_SHARED Int16 all_entries[kBlockThreads / kWarpLanes * kCapacity];
    entries_ = all_entries + warp_index() * kCapacity;
  }

  TIERCEL_INLINE UInt32 size() const { return pushed_ - popped_; }
  TIERCEL_INLINE UInt32 rank() const { return popped_ + lane_index(); }
  TIERCEL_INLINE UInt32 row() const { return static_cast<UInt32>(entries_[rank() % kCapacity]); }
  TIERCEL_INLINE void pop() { popped_ += size() < kWarpLanes ? size() : kWarpLanes; }

  TIERCEL_INLINE void push(UInt32 first_row, UInt32 mask) {
    if (!warp_any(mask != 0)) return;
    const UInt32 through_this_lane = warp_running_sum(count_bits(mask));
    UInt32 next = pushed_ + through_this_lane - count_bits(mask);
    pushed_ += shuffle(through_this_lane, kWarpLanes - 1);
    sync_warp();
    TIERCEL_UNROLL
    for (UInt32 i = 0; i < kRunRows; ++i) {
      if ((mask >> i & 1) != 0) entries_[next++ % kCapacity] = static_cast<Int16>(first_row + i);
    }
    sync_warp();
  }

 private:
  static constexpr UInt32 kCapacity = 2 * kStepRows;
  static_assert(kStepRows == kWarpLanes * kRunRows);

  Int16* entries_;
  UInt32 pushed_ = 0;
  UInt32 popped_ = 0;
};

// One thread's share of the LaunchStatus.
class StalledRows {
 public:
  TIERCEL_INLINE void note(const PipelineArguments& arguments, UInt64 position, Verdict verdict) {
    if (verdict <= Verdict::kFiltered) return;
    if (verdict > Verdict::kRetry) {
      store_relaxed(reinterpret_cast<UInt32*>(&arguments.status->fatal), static_cast<UInt32>(verdict));
      return;
    }
    atomic_or(arguments.stalled + position / 32, 1U << position % 32);
    deferred_ += verdict == Verdict::kDeferred ? 1 : 0;
    retried_ += verdict == Verdict::kRetry ? 1 : 0;
  }
  TIERCEL_INLINE void report(const PipelineArguments& arguments) const {
    if (deferred_ != 0) atomic_add(&arguments.status->deferred_rows, deferred_);
    if (retried_ != 0) atomic_add(&arguments.status->retried_rows, retried_);
  }

 private:
  UInt32 deferred_ = 0;
  UInt32 retried_ = 0;
};

// Returns the number of rows that it read.
template <typename Tile, typename Sink>
TIERCEL_INLINE UInt32 run_unit(const PipelineArguments& arguments, UInt64 unit, Sink& sink, StalledRows& stalled) {
  const UInt32 begin = static_cast<UInt32>(unit * arguments.unit_rows % kTileRows);
  const UInt64 tile_position = unit * arguments.unit_rows - begin;
  const UInt64 tile_number = arguments.first_tile + tile_position / kTileRows;
  const UInt32 size = Tile::size(arguments, tile_number);
  const UInt32 end = size < begin + arguments.unit_rows ? size : begin + arguments.unit_rows;
  if (begin >= end || !sink.begin_unit(unit)) return 0;
  const Tile tile{arguments, tile_number};
  if (!tile.may_match()) return 0;

  RowQueue queue;
  TIERCEL_NO_UNROLL
  for (UInt32 step = begin; step < end; step += kStepRows) {
    const UInt32 first_row = step + lane_index() * kRunRows;
    UInt32 mask = 0;
    if (first_row < end && arguments.selection != nullptr) {
      mask = reinterpret_cast<const UInt8*>(arguments.selection)[(tile_position + first_row) / kRunRows];
    } else if (first_row < end) {
      mask = tile.sieve(first_row, end - first_row < kRunRows ? (1U << (end - first_row)) - 1 : 0xff);
    }
    sink.note_run(tile_position + first_row, mask);
    queue.push(first_row, mask);

    TIERCEL_NO_UNROLL
    for (const UInt32 least = step + kStepRows < end ? kWarpLanes : 1; queue.size() >= least; queue.pop()) {
      const bool processed = lane_index() < queue.size() && sink.begin_row(queue.rank());
      const UInt32 row = processed ? queue.row() : 0;
      const Verdict verdict = processed ? tile.process(row, sink) : Verdict::kFiltered;
      stalled.note(arguments, tile_position + row, verdict);
      sink.end_row(tile_position + row, processed, verdict);
      sync_warp();  // Lanes that took different paths would otherwise stay apart.
    }
  }
  sink.end_unit(unit);
  return end - begin;
}

template <typename Tile, typename Sink>
TIERCEL_INLINE void run_pipeline(const PipelineArguments& arguments) {
  Sink sink(arguments);
  StalledRows stalled;
  UInt32 rows_read = 0;
  TIERCEL_NO_UNROLL
  for (UInt64 unit = grid_thread_index() / kWarpLanes; unit * arguments.unit_rows < arguments.position_count;
       unit += grid_threads() / kWarpLanes) {
    rows_read += run_unit<Tile>(arguments, unit, sink, stalled);
  }
  sink.finish();
  stalled.report(arguments);
  if (arguments.rows_read != nullptr && rows_read != 0 && lane_index() == 0) atomic_add(arguments.rows_read, rows_read);
}

// Tile::size() for rows that lie end to end.
TIERCEL_INLINE UInt32 rows_in_tile(UInt64 row_count, UInt64 tile) {
  const UInt64 rest = row_count - tile * kTileRows;
  return rest < kTileRows ? static_cast<UInt32>(rest) : kTileRows;
}

}  // namespace tiercel::gpu
