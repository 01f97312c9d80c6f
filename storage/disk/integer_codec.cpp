#include "storage/disk/integer_codec.h"

#include <algorithm>

#include "storage/disk/bit_packing_kernels.h"

namespace tiercel {
namespace {

// These are part of the file format.
constexpr std::size_t kBlockValues = 2048;
enum class Form : std::uint8_t { kOffsets = 0, kSteps = 1, kRuns = 2 };

unsigned bits_between(std::int64_t min, std::int64_t max) {
  return static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(max) - static_cast<std::uint64_t>(min)));
}

void write_form(Form form, DiskWriter& writer) { writer.write_unsigned(static_cast<std::uint64_t>(form)); }

Form read_form(RecordReader& reader, Form last) {
  return static_cast<Form>(reader.read_unsigned(static_cast<std::uint64_t>(last)));
}

void write_bits(Vector values, std::size_t count, std::int64_t base, unsigned bit_count, DiskWriter& writer) {
  writer.write_signed(base);
  writer.write_unsigned(bit_count);
  const std::size_t size = packed_bytes(values.lane, count, bit_count);
  pack_bits(values, count, base, bit_count, writer.reserve(size));
  writer.advance(size);
}

void read_bits(RecordReader& reader, Lane lane, std::size_t count, void* values) {
  const std::int64_t base = read_int64(reader);
  const auto bit_count = static_cast<unsigned>(reader.read_unsigned(lane_bytes(lane) * 8));
  const std::string_view packed = reader.read_raw(packed_bytes(lane, count, bit_count));
  unpack_bits(reinterpret_cast<const std::byte*>(packed.data()), count, base, bit_count, lane, values);
}

// Steps are slower to expand than offsets, so they must save more than a bit.
void write_offsets_or_steps(Vector values, std::size_t count, const IntegerSpread& spread, DiskWriter& writer) {
  const unsigned offset_bits = bits_between(spread.min, spread.max);
  const unsigned step_bits = bits_between(spread.min_step, spread.max_step);
  if (step_bits + 1 >= offset_bits) {
    write_form(Form::kOffsets, writer);
    return write_bits(values, count, spread.min, offset_bits, writer);
  }
  alignas(kSimdPadding) std::byte steps[kBlockValues * sizeof(std::int64_t)];
  take_steps(values, count, spread.min_step, steps);
  write_form(Form::kSteps, writer);
  write_bits({.data = steps, .lane = values.lane}, count, spread.min_step, step_bits, writer);
  const auto first = static_cast<std::uint64_t>(measure_spread(values, 1).min);
  writer.write_signed(static_cast<std::int64_t>(first - static_cast<std::uint64_t>(spread.min_step)));
}

void read_offsets_or_steps(RecordReader& reader, Form form, Lane lane, std::size_t count, void* values) {
  read_bits(reader, lane, count, values);
  if (form == Form::kSteps) sum_steps(lane, count, read_int64(reader), values);
}

template <typename T>
void write_runs(const T* values, std::size_t count, DiskWriter& writer) {
  T run_values[kBlockValues];
  std::int16_t run_ends[kBlockValues];
  std::size_t last = 0;
  for (std::size_t i = 0; i < count; ++i) {
    last += i != 0 && values[i] != values[i - 1];
    run_values[last] = values[i];
    run_ends[last] = static_cast<std::int16_t>(i + 1);
  }
  write_form(Form::kRuns, writer);
  writer.write_unsigned(last + 1);
  for (const Vector& part : {flat_vector(run_values), flat_vector(run_ends)}) {
    write_offsets_or_steps(part, last + 1, measure_spread(part, last + 1), writer);
  }
}

template <typename T>
void read_runs(RecordReader& reader, std::size_t count, T* values) {
  T run_values[kBlockValues];
  std::int16_t run_ends[kBlockValues];
  const std::size_t run_count = reader.read_unsigned(count);
  read_offsets_or_steps(reader, read_form(reader, Form::kSteps), lane_of<T>(), run_count, run_values);
  read_offsets_or_steps(reader, read_form(reader, Form::kSteps), Lane::kInt16, run_count, run_ends);
  std::size_t done = 0;
  for (std::size_t run = 0; run < run_count; ++run) {
    const std::size_t end = static_cast<std::uint16_t>(run_ends[run]);
    if (end <= done || end > count) reader.expect(false, "a run is out of place");
    std::fill(values + std::exchange(done, end), values + end, run_values[run]);
  }
  reader.expect(done == count, "the runs end early");
}

// Runs are the slowest form, so they must halve the size.
bool is_worth_runs(const IntegerSpread& spread, std::size_t count) {
  constexpr unsigned kEndBits = 11;
  const unsigned bits = std::min(bits_between(spread.min, spread.max), bits_between(spread.min_step, spread.max_step));
  return 2 * spread.run_count * (bits + kEndBits) < count * bits;
}

template <typename Visit>
void for_each_block(Lane lane, std::size_t count, const Visit& visit) {
  dispatch_integer_lane(lane, [&]<typename T>(T) {
    if constexpr (sizeof(T) <= 8) {
      for (std::size_t first = 0; first < count; first += kBlockValues) {
        visit(T{}, first, std::min(kBlockValues, count - first));
      }
    }
  });
}

}  // namespace

void compress_integers(Vector values, std::size_t count, DiskWriter& writer) {
  for_each_block(values.lane, count, [&]<typename T>(T, std::size_t first, std::size_t size) {
    const T* block = values.values<T>() + first;
    const IntegerSpread spread = measure_spread(flat_vector(block), size);
    if (is_worth_runs(spread, size)) return write_runs(block, size, writer);
    write_offsets_or_steps(flat_vector(block), size, spread, writer);
  });
}

void expand_integers(RecordReader& reader, Lane lane, std::size_t count, void* values) {
  for_each_block(lane, count, [&]<typename T>(T, std::size_t first, std::size_t size) {
    T* block = static_cast<T*>(values) + first;
    const Form form = read_form(reader, Form::kRuns);
    if (form == Form::kRuns) return read_runs(reader, size, block);
    read_offsets_or_steps(reader, form, lane, size, block);
  });
}

std::int64_t read_int64(RecordReader& reader) {
  const std::uint64_t zigzag = reader.read_unsigned();
  return static_cast<std::int64_t>(zigzag >> 1 ^ -(zigzag & 1));
}

}  // namespace tiercel
