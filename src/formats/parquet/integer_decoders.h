// Parquet's two encodings of integer sequences. Their bytes have SIMD padding, and reading more values than they hold
// throws kCorruptFile.
#pragma once

#include "formats/parquet/byte_cursor.h"

namespace tiercel::parquet {

// Runs of one value, mixed with runs of bit-packed values: definition levels, dictionary codes and booleans.
class RunDecoder {
 public:
  RunDecoder() = default;
  RunDecoder(std::string_view bytes, unsigned width);

  // For signed integers of 8 to 32 bits, and no fewer than the width. `out` needs SIMD padding.
  template <typename T>
  void read(std::size_t count, T* out);
  // Passes over the next `count` values if one run says that they all equal `value`.
  bool skip_run_of(std::int32_t value, std::size_t count);

 private:
  void start_run();
  // Reads the short runs of one value that come next, as long as they surely fit, and returns how many values.
  template <typename T>
  std::size_t read_short_runs(std::size_t count, T* out);

  ByteCursor cursor_;
  unsigned width_ = 0;
  std::size_t left_in_run_ = 0;
  const char* packed_ = nullptr;  // Null in a run of one value.
  std::size_t packed_position_ = 0;
  std::int32_t repeated_ = 0;
};

// DELTA_BINARY_PACKED: differences, bit-packed in miniblocks. Sums wrap around, as they do in the writer.
class DeltaDecoder {
 public:
  explicit DeltaDecoder(std::string_view bytes);

  // For std::int32_t and std::int64_t.
  template <typename T>
  void read(std::size_t count, T* out);
  // The bytes that follow the sequence.
  std::string_view bytes_after() const;

 private:
  void start_miniblock();

  ByteCursor cursor_;
  std::size_t miniblocks_per_block_ = 0;
  std::size_t values_per_miniblock_ = 0;
  std::size_t values_after_miniblock_ = 0;
  std::string_view widths_;  // Of the block's miniblocks that have not been started.
  std::uint64_t min_delta_ = 0;
  std::uint64_t last_value_ = 0;
  const char* packed_ = nullptr;
  unsigned width_ = 0;
  std::size_t position_ = 0;
  std::size_t left_in_miniblock_ = 0;
};

}  // namespace tiercel::parquet
