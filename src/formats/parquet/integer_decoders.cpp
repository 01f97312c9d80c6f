#include "formats/parquet/integer_decoders.h"

#include <algorithm>

#include "formats/parquet/decoding_kernels.h"

namespace tiercel::parquet {
namespace {

template <typename T>
void fill_sixteen(T* out, T value) {
  using Unsigned = std::make_unsigned_t<T>;
  const std::uint64_t word = static_cast<Unsigned>(value) * (~std::uint64_t{0} / static_cast<Unsigned>(-1));
  const std::uint64_t words[2] = {word, word};
  for (std::size_t i = 0; i < sizeof(T); ++i) std::memcpy(out + i * 16 / sizeof(T), words, 16);
}

}  // namespace

RunDecoder::RunDecoder(std::string_view bytes, unsigned width) : cursor_(bytes), width_(width) {
  require(width <= 32, "packed values are wider than 32 bits");
}

[[gnu::always_inline]] inline void RunDecoder::start_run() {
  const std::uint64_t header = cursor_.take_varint();
  require(header >> 32 == 0, "a run is too long");
  const std::size_t length = header >> 1;
  if ((header & 1) != 0) {
    // Some writers leave out the padding of the last run.
    const std::string_view packed = cursor_.take(std::min(length * width_, cursor_.rest().size()));
    packed_ = packed.data();
    packed_position_ = 0;
    left_in_run_ = width_ == 0 ? length * 8 : packed.size() * 8 / width_;
  } else {
    const std::string_view bytes = cursor_.take((width_ + 7) / 8);
    const std::uint64_t value = load<std::uint64_t>(bytes.data()) & ((std::uint64_t{1} << bytes.size() * 8) - 1);
    require(value >> width_ == 0, "a run's value is wider than declared");
    packed_ = nullptr;
    repeated_ = static_cast<std::int32_t>(value);
    left_in_run_ = length;
  }
}

// Some writers never pack, so that unordered codes are a run each: one byte of header, and the value.
template <typename T>
[[gnu::always_inline]] inline std::size_t RunDecoder::read_short_runs(std::size_t count, T* out) {
  constexpr std::size_t kLongestRun = 15;
  constexpr std::size_t kRunBytes = 1 + sizeof(T);
  if ((width_ + 7) / 8 != sizeof(T)) return 0;
  const std::string_view bytes = cursor_.rest();
  std::size_t position = 0;
  std::size_t done = 0;
  for (; position + kRunBytes <= bytes.size() && done + kLongestRun <= count; position += kRunBytes) {
    const auto header = static_cast<std::uint8_t>(bytes[position]);
    const auto value = load<std::make_unsigned_t<T>>(bytes.data() + position + 1);
    if ((header & ~(2 * kLongestRun)) != 0 || std::uint64_t{value} >> width_ != 0) [[unlikely]] {
      break;
    }
    fill_sixteen(out + done, static_cast<T>(value));
    done += header / 2;
  }
  cursor_.take(position);
  return done;
}

template <typename T>
void RunDecoder::read(std::size_t count, T* out) {
  RunDecoder runs = *this;  // A copy stays in registers, since no store to `out` can change it.
  for (T* const end = out + count; out != end;) {
    if (runs.left_in_run_ == 0) {
      out += runs.read_short_runs(end - out, out);
      if (out == end) break;
      runs.start_run();
    }
    const std::size_t taken = std::min<std::size_t>(end - out, runs.left_in_run_);
    if (runs.packed_ == nullptr) {
      for (std::size_t done = 0; done < taken; done += 16) fill_sixteen(out + done, static_cast<T>(runs.repeated_));
    } else {
      unpack_bits(runs.packed_, runs.packed_position_, taken, runs.width_, out);
      runs.packed_position_ += taken;
    }
    runs.left_in_run_ -= taken;
    out += taken;
  }
  *this = runs;
}

template void RunDecoder::read(std::size_t count, std::int8_t* out);
template void RunDecoder::read(std::size_t count, std::int16_t* out);
template void RunDecoder::read(std::size_t count, std::int32_t* out);

bool RunDecoder::skip_run_of(std::int32_t value, std::size_t count) {
  if (left_in_run_ == 0) start_run();
  if (packed_ != nullptr || repeated_ != value || left_in_run_ < count) return false;
  left_in_run_ -= count;
  return true;
}

DeltaDecoder::DeltaDecoder(std::string_view bytes) : cursor_(bytes) {
  if (bytes.empty()) return;
  const std::uint64_t values_per_block = cursor_.take_varint();
  miniblocks_per_block_ = cursor_.take_varint();
  const std::uint64_t value_count = cursor_.take_varint();
  require(values_per_block >> 32 == 0 && miniblocks_per_block_ != 0 && miniblocks_per_block_ <= values_per_block &&
              values_per_block % (miniblocks_per_block_ * 8) == 0,
          "delta blocks have an invalid size");
  values_per_miniblock_ = values_per_block / miniblocks_per_block_;
  last_value_ = static_cast<std::uint64_t>(cursor_.take_zigzag());
  // The first value acts as a miniblock of its own, which holds a difference of 0.
  packed_ = bytes.data();
  left_in_miniblock_ = std::min<std::size_t>(value_count, 1);
  values_after_miniblock_ = value_count - left_in_miniblock_;
}

void DeltaDecoder::start_miniblock() {
  require(values_after_miniblock_ != 0, kTooFewValues);
  if (widths_.empty()) {
    min_delta_ = static_cast<std::uint64_t>(cursor_.take_zigzag());
    widths_ = cursor_.take(miniblocks_per_block_);
  }
  width_ = static_cast<std::uint8_t>(widths_.front());
  widths_.remove_prefix(1);
  require(width_ <= 64, "packed values are wider than 64 bits");
  position_ = 0;
  left_in_miniblock_ = std::min(values_per_miniblock_, values_after_miniblock_);
  values_after_miniblock_ -= left_in_miniblock_;
  // Some writers leave out the padding of the last miniblock.
  const std::size_t padded_bytes = std::min(values_per_miniblock_ / 8 * width_, cursor_.rest().size());
  packed_ = cursor_.take(std::max(padded_bytes, (left_in_miniblock_ * width_ + 7) / 8)).data();
}

template <typename T>
void DeltaDecoder::read(std::size_t count, T* out) {
  constexpr std::size_t kBlockValues = 256;
  while (count != 0) {
    if (left_in_miniblock_ == 0) start_miniblock();
    const std::size_t taken = std::min({count, left_in_miniblock_, kBlockValues});
    const auto add_up = [&, min_delta = min_delta_](auto difference) {
      std::uint64_t value = last_value_;
      for (std::size_t i = 0; i < taken; ++i) out[i] = static_cast<T>(value += min_delta + difference(i));
      last_value_ = value;
    };
    if (width_ <= 32) {
      std::int32_t differences[kBlockValues];
      unpack_bits(packed_, position_, taken, width_, differences);
      add_up([&](std::size_t i) { return static_cast<std::uint32_t>(differences[i]); });
    } else {
      add_up([&](std::size_t i) { return packed_value(packed_, position_ + i, width_); });
    }
    position_ += taken;
    left_in_miniblock_ -= taken;
    count -= taken;
    out += taken;
  }
}

template void DeltaDecoder::read(std::size_t count, std::int32_t* out);
template void DeltaDecoder::read(std::size_t count, std::int64_t* out);

std::string_view DeltaDecoder::bytes_after() const {
  DeltaDecoder walker = *this;
  while (walker.values_after_miniblock_ != 0) walker.start_miniblock();
  return walker.cursor_.rest();
}

}  // namespace tiercel::parquet
