#include "storage/table/row_lists.h"

#include <algorithm>
#include <cstring>

#include "common/error.h"

namespace tiercel {
namespace {

// Numbers below `limit` that strictly ascend, as runs or as a bitmap, whichever is likely to be shorter.
void write_numbers(std::span<const std::uint32_t> numbers, std::size_t limit, RecordWriter& writer) {
  constexpr std::size_t kBitsPerRun = 16;
  std::size_t run_count = 1;
  for (std::size_t i = 1; i < numbers.size(); ++i) run_count += numbers[i] != numbers[i - 1] + 1 ? 1 : 0;
  const bool as_bitmap = limit < run_count * kBitsPerRun;
  writer.write_bool(as_bitmap);
  if (as_bitmap) {
    std::vector<std::uint64_t> words(mask_words(limit));
    for (const std::uint32_t number : numbers) set_bit(words.data(), number);
    return writer.write_raw(words.data(), words.size() * sizeof(std::uint64_t));
  }
  for (std::size_t first = 0, end = 0; first < numbers.size(); first = end) {
    for (end = first + 1; end < numbers.size() && numbers[end] == numbers[end - 1] + 1;) ++end;
    writer.write_unsigned(numbers[first] - (first == 0 ? 0 : numbers[first - 1] + 1));
    writer.write_unsigned(end - first);
  }
}

Buffer read_numbers(RecordReader& reader, std::size_t count, std::size_t limit, MemoryPool& memory) {
  Buffer storage = memory.allocate(count * sizeof(std::uint32_t));
  auto* numbers = storage.as<std::uint32_t>();
  if (reader.read_bool()) {
    const std::string_view bytes = reader.read_raw(mask_words(limit) * sizeof(std::uint64_t));
    const Buffer words = memory.allocate(bytes.size());
    std::memcpy(words.data(), bytes.data(), bytes.size());
    reader.expect(count_set_bits(words.as<std::uint64_t>(), limit) == count, "a list of rows has the wrong length");
    for_each_set_bit(words.as<std::uint64_t>(), limit,
                     [&](std::size_t bit) { *numbers++ = static_cast<RowIndex>(bit); });
    return storage;
  }
  for (std::size_t done = 0, next = 0; done < count;) {
    next += reader.read_unsigned(limit - next);
    const std::size_t end = done + reader.read_unsigned(std::min(count - done, limit - next));
    while (done < end) numbers[done++] = static_cast<std::uint32_t>(next++);
  }
  return storage;
}

// A copy of `visible`, or of a full mask if that is null, without the rows at `positions`.
Buffer hide_rows(const std::uint64_t* visible, std::span<const RowIndex> positions, std::size_t row_count,
                 MemoryPool& memory) {
  Buffer mask = memory.allocate(mask_words(row_count) * sizeof(std::uint64_t));
  auto* words = mask.as<std::uint64_t>();
  visible != nullptr ? void(std::memcpy(words, visible, mask.size())) : fill_mask(words, row_count);
  for (const RowIndex position : positions) {
    TIERCEL_CHECK(test_bit(words, position));
    clear_bit(words, position);
  }
  return mask;
}

}  // namespace

IdOffsets::IdOffsets(std::span<const RowId> ids, MemoryPool& memory)
    : row_count_(ids.size()), span_(static_cast<std::size_t>(ids.back() - ids.front()) + 1), memory_(memory) {
  TIERCEL_CHECK(span_ <= kMaxIdSpan);
  Buffer offsets = memory.allocate(ids.size() * sizeof(std::uint32_t));
  std::ranges::transform(ids, offsets.as<std::uint32_t>(),
                         [first = ids.front()](RowId id) { return static_cast<std::uint32_t>(id - first); });
  offsets_.fill(std::move(offsets));
}

IdOffsets::IdOffsets(RecordReader& reader, std::size_t row_count, MemoryPool& memory)
    : row_count_(row_count), span_(reader.read_unsigned(kMaxIdSpan)), memory_(memory) {
  reader.expect(span_ > row_count, "a row group has more rows than ids");
  offsets_.load(reader);
}

const std::uint32_t* IdOffsets::offsets() const {
  return offsets_.get<std::uint32_t>([&](RecordReader& reader) {
    Buffer offsets = read_numbers(reader, row_count_, span_, memory_);
    reader.expect(offsets.as<std::uint32_t>()[0] == 0 && offsets.as<std::uint32_t>()[row_count_ - 1] == span_ - 1,
                  "row ids do not match their bounds");
    return offsets;
  });
}

std::size_t IdOffsets::lower_bound(std::size_t offset) const {
  // A position is at most its offset, and falls short of it by at most the number of missing ids.
  const std::uint32_t* all = offsets();
  const std::size_t first = offset - std::min(offset, span_ - row_count_);
  return static_cast<std::size_t>(std::lower_bound(all + first, all + std::min(offset, row_count_), offset) - all);
}

void IdOffsets::write_to(ExtentStore& file) const {
  offsets_.write_to(file, [&](RecordWriter& writer) { write_numbers({offsets(), row_count_}, span_, writer); });
}

void IdOffsets::save(RecordWriter& writer) const {
  writer.write_unsigned(span_);
  offsets_.save(writer);
}

Deletions::Deletions(const Deletions* earlier, std::span<const RowIndex> positions, std::size_t row_count,
                     MemoryPool& memory)
    : row_count_(row_count), count_((earlier != nullptr ? earlier->count_ : 0) + positions.size()), memory_(memory) {
  visible_.fill(hide_rows(earlier != nullptr ? earlier->visible_rows() : nullptr, positions, row_count, memory));
}

Deletions::Deletions(RecordReader& reader, std::size_t row_count, MemoryPool& memory)
    : row_count_(row_count), count_(reader.read_unsigned(row_count - 1)), memory_(memory) {
  visible_.load(reader);
}

const std::uint64_t* Deletions::visible_rows() const {
  return visible_.get<std::uint64_t>([&](RecordReader& reader) {
    const Buffer positions = read_numbers(reader, count_, row_count_, memory_);
    return hide_rows(nullptr, {positions.as<RowIndex>(), count_}, row_count_, memory_);
  });
}

void Deletions::write_to(ExtentStore& file) const {
  visible_.write_to(file, [&](RecordWriter& writer) {
    std::vector<std::uint64_t> deleted(visible_rows(), visible_rows() + mask_words(row_count_));
    for (std::uint64_t& word : deleted) word = ~word;
    std::vector<RowIndex> positions;
    for_each_set_bit(deleted.data(), row_count_,
                     [&](std::size_t bit) { positions.push_back(static_cast<RowIndex>(bit)); });
    write_numbers(positions, row_count_, writer);
  });
}

void Deletions::save(RecordWriter& writer) const {
  writer.write_unsigned(count_);
  visible_.save(writer);
}

}  // namespace tiercel
