// Reads stored segments in kernels, by arithmetic alone. All that the column's shape rules out is compiled away, so
// the usual integer costs one load and at most one addition.
//
// Rows count from the start of the tile. Any row below kTileRows may be read, even past the end of the row group; such
// a row gives an arbitrary number. id() and text() follow what they read, so they need a row that exists. A NULL row
// gives an arbitrary number, an id in the dictionary, or text that can be read.
#pragma once

#include "gpu/device/platform.h"
#include "gpu/device/segment_view.h"

namespace tiercel::gpu {

// A run is this many rows that one thread reads with one or two wide loads. It starts at a multiple of its length.
inline constexpr UInt32 kRunRows = 8;

// Stored text. At least 16 bytes past its end can be read, and so can those back to an 8-byte boundary.
struct TextView {
  const char* bytes;
  UInt32 size;
};

// One tile's part of a bitmap over a row group.
class TileBits {
 public:
  TIERCEL_INLINE TileBits(const UInt32* bits, UInt32 tile) : words_(bits + tile * (kTileRows / 32)) {}
  TIERCEL_INLINE bool test(UInt32 row) const { return (load_read_only(words_ + row / 32) >> row % 32 & 1) != 0; }
  // Bit i stands for row first_row + i.
  TIERCEL_INLINE UInt32 run(UInt32 first_row) const {
    return load_read_only(reinterpret_cast<const UInt8*>(words_) + first_row / kRunRows);
  }

 private:
  const UInt32* words_;
};

// 0 for a tile past the end of the row group. No other class here may be made for such a tile.
TIERCEL_INLINE UInt32 rows_in_tile(const RowGroupView& group, UInt32 tile) {
  const UInt32 first = tile * kTileRows;
  if (group.row_count <= first) return 0;
  return group.row_count - first < kTileRows ? group.row_count - first : kTileRows;
}

template <ColumnShape kShape>
class ColumnTile {
  static constexpr bool has(ColumnShape bits) { return (kShape & bits) != 0; }
  static constexpr UInt32 kWidths = has(kPackedWidths) ? kShape & kPackedWidths : 1;
  static constexpr bool kOneWidth = (kWidths & (kWidths - 1)) == 0;
  static constexpr bool kLoadsRuns = kOneWidth && kWidths <= 4 && !has(kHasPlain);

 public:
  // Keep it in a local variable, and index it only in unrolled loops, so that it stays in registers.
  struct Run {
    UInt32 words[kLoadsRuns ? kWidths * kRunRows / 4 : 1];
    UInt32 first_row;
  };

  TIERCEL_INLINE ColumnTile(const SegmentView& segment, UInt32 tile)
      : segment_(segment), tile_(tile), validity_(segment.validity, tile) {
    values_ = static_cast<const char*>(segment.values) + (tile * kTileRows << width_shift());
    if constexpr (has(kHasFrames)) frame_ = load_read_only(&segment.tiles[tile].frame);
  }

  // For an integer column: false if no value of the tile lies in [min, max].
  TIERCEL_INLINE bool may_overlap(Int64 min, Int64 max) const {
    if (is_plain()) return true;
    const TileBounds& bounds = segment_.tiles[tile_];
    return load_read_only(&bounds.max) * factor() >= min && load_read_only(&bounds.min) * factor() <= max;
  }

  TIERCEL_INLINE bool is_valid(UInt32 row) const { return !has(kHasNulls) || validity_.test(row); }
  TIERCEL_INLINE UInt32 valid_run(UInt32 first_row) const { return has(kHasNulls) ? validity_.run(first_row) : 0xff; }

  // T is Int32, Int64 or Int128, and holds every value of the column.
  template <typename T>
  TIERCEL_INLINE T integer(UInt32 row) const {
    if (is_plain()) return static_cast<T>(plain<Int128>(row));
    return to_integer<T>(stored(row));
  }
  // T is float or double, as the column is.
  template <typename T>
  TIERCEL_INLINE T real(UInt32 row) const {
    return is_plain() ? plain<T>(row) : to_real<T>(stored(row));
  }
  TIERCEL_INLINE Interval interval(UInt32 row) const { return is_plain() ? plain<Interval>(row) : Interval{}; }
  // The code in the table's dictionary, for a text column whose facts have one.
  TIERCEL_INLINE Int32 id(UInt32 row) const { return to_id(stored(row)); }
  // For any text column.
  TIERCEL_INLINE TextView text(UInt32 row) const {
    const UInt32 entry = is_plain() ? tile_ * kTileRows + row : static_cast<UInt32>(stored(row) + frame_);
    if (has(kHasWideOffsets) && (segment_.shape & kHasWideOffsets) != 0) return text_at<UInt64>(entry);
    return text_at<UInt32>(entry);
  }

  // The same for row `index` of a run.

  TIERCEL_INLINE Run load_run(UInt32 first_row) const {
    Run run = {{}, first_row};
    if constexpr (kLoadsRuns && kWidths == 1) {
      const uint2 words = load_read_only(reinterpret_cast<const uint2*>(values_ + first_row));
      memcpy(run.words, &words, sizeof(words));
    } else if constexpr (kLoadsRuns) {
      TIERCEL_UNROLL
      for (UInt32 i = 0; i < kWidths / 2; ++i) {
        const uint4 words = load_read_only(reinterpret_cast<const uint4*>(values_ + first_row * kWidths) + i);
        memcpy(run.words + 4 * i, &words, sizeof(words));
      }
    }
    return run;
  }
  template <typename T>
  TIERCEL_INLINE T integer(const Run& run, UInt32 index) const {
    if constexpr (kLoadsRuns) return to_integer<T>(stored(run, index));
    return integer<T>(run.first_row + index);
  }
  template <typename T>
  TIERCEL_INLINE T real(const Run& run, UInt32 index) const {
    if constexpr (kLoadsRuns) return to_real<T>(stored(run, index));
    return real<T>(run.first_row + index);
  }
  TIERCEL_INLINE Int32 id(const Run& run, UInt32 index) const {
    if constexpr (kLoadsRuns) return to_id(stored(run, index));
    return id(run.first_row + index);
  }

 private:
  TIERCEL_INLINE bool is_plain() const { return has(kHasPlain) && (segment_.shape & kHasPlain) != 0; }
  TIERCEL_INLINE Int64 factor() const { return has(kHasFactors) ? segment_.factor : 1; }
  TIERCEL_INLINE UInt32 width_shift() const {
    return kOneWidth ? (kWidths > 1) + (kWidths > 2) + (kWidths > 4) : segment_.width_shift;
  }

  template <typename T>
  TIERCEL_INLINE T packed(UInt32 index) const {
    return load_read_only(reinterpret_cast<const T*>(values_) + index);
  }
  // Where widths differ, shifts cut the number from the word that holds it. A branch would keep loads from overlapping.
  template <typename Word, typename Signed>
  TIERCEL_INLINE Signed cut_from_word(UInt32 row) const {
    const UInt32 byte = row << segment_.width_shift;
    const UInt32 spare_bits = 8 * static_cast<UInt32>(sizeof(Word)) - (8U << segment_.width_shift);
    const Word word = packed<Word>(byte / static_cast<UInt32>(sizeof(Word)));
    return static_cast<Signed>(word << (spare_bits - 8 * (byte % static_cast<UInt32>(sizeof(Word))))) >> spare_bits;
  }
  TIERCEL_INLINE Int64 stored(UInt32 row) const {
    if constexpr (kWidths == 1) return packed<Int8>(row);
    if constexpr (kWidths == 2) return packed<Int16>(row);
    if constexpr (kWidths == 4) return packed<Int32>(row);
    if constexpr (kWidths == 8) return packed<Int64>(row);
    if constexpr (kWidths < 8) return cut_from_word<UInt32, Int32>(row);
    return cut_from_word<UInt64, Int64>(row);
  }
  TIERCEL_INLINE static Int64 stored(const Run& run, UInt32 index) {
    const UInt32 bits = run.words[index * kWidths / 4] >> (index * kWidths % 4 * 8);
    if constexpr (kWidths == 1) return static_cast<Int8>(bits);
    if constexpr (kWidths == 2) return static_cast<Int16>(bits);
    return static_cast<Int32>(bits);
  }

  // Unsigned, so that it wraps and the compiler keeps to 32 bits where T has no more.
  template <typename T>
  TIERCEL_INLINE T to_integer(Int64 number) const {
    const UInt64 sum = static_cast<UInt64>(number) + static_cast<UInt64>(frame_);
    return static_cast<T>(static_cast<Int64>(sum * static_cast<UInt64>(factor())));
  }
  template <typename T>
  TIERCEL_INLINE T to_real(Int64 number) const {
    const auto units = static_cast<double>(number + frame_);
    return static_cast<T>(has(kHasFactors) ? units / static_cast<double>(segment_.factor) : units);
  }
  TIERCEL_INLINE Int32 to_id(Int64 number) const {
    const auto code = static_cast<Int32>(number + frame_);
    return has(kHasCodeMaps) ? load_read_only(segment_.code_map + code) : code;
  }
  template <typename T>
  TIERCEL_INLINE T plain(UInt32 row) const {
    return static_cast<const T*>(segment_.values)[tile_ * kTileRows + row];
  }
  template <typename Offset>
  TIERCEL_INLINE TextView text_at(UInt32 entry) const {
    const Offset* offsets = static_cast<const Offset*>(segment_.text_offsets) + entry;
    const Offset begin = load_read_only(offsets);
    return {segment_.text + begin, static_cast<UInt32>(load_read_only(offsets + 1) - begin)};
  }

  SegmentView segment_;  // A copy, of which the compiler loads only the fields in use.
  UInt32 tile_;
  TileBits validity_;
  const char* values_;
  Int64 frame_ = 0;
};

}  // namespace tiercel::gpu
