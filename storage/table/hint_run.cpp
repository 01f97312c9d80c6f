#include "storage/table/hint_run.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <numeric>

#include "common/error.h"
#include "storage/table/tasks.h"

namespace tiercel {
namespace {

// With a floor, runs nearly always have one format.
constexpr unsigned kMinRowBits = 32;
constexpr unsigned kMaxRowBits = 62;
constexpr std::size_t kMaxHintsPerBucket = 8;  // On average.
constexpr unsigned kMaxBucketBits = 12;
constexpr std::size_t kMaxPageHints = std::numeric_limits<std::uint32_t>::max();

// `count` bits, which may be none, after the first `skipped`.
std::size_t leading_bits(std::uint64_t word, unsigned skipped, unsigned count) {
  return word << skipped >> 1 >> (63 - count);
}

unsigned width_of(std::uint64_t value) { return static_cast<unsigned>(std::bit_width(value)); }

// The hints share their first `skipped` bits. The next bits are evenly spread unless keys repeat, so one counting pass
// leaves little for an insertion sort to do.
void sort_hints(std::span<const std::uint64_t> hints, unsigned skipped, std::uint64_t* sorted) {
  constexpr unsigned kMaxRadixBits = 16;
  constexpr std::uint32_t kMaxInsertionRun = 32;
  const unsigned bits = std::min(width_of(hints.size()), kMaxRadixBits);
  std::vector<std::uint32_t> starts(std::size_t{1} << bits);
  for (const std::uint64_t hint : hints) ++starts[leading_bits(hint, skipped, bits)];
  const bool is_skewed = std::ranges::max(starts) > kMaxInsertionRun;
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::uint32_t{0});
  for (const std::uint64_t hint : hints) sorted[starts[leading_bits(hint, skipped, bits)]++] = hint;
  if (is_skewed) {
    std::uint64_t* first = sorted;
    for (const std::uint32_t end : starts) {
      if (!std::is_sorted(first, sorted + end)) std::sort(first, sorted + end);
      first = sorted + end;
    }
    return;
  }
  for (std::size_t i = 1; i < hints.size(); ++i) {
    for (std::size_t j = i; j != 0 && sorted[j] < sorted[j - 1]; --j) std::swap(sorted[j], sorted[j - 1]);
  }
}

}  // namespace

HintFormat HintFormat::for_rows(RowId end_row) {
  return HintFormat(std::max(kMinRowBits, width_of(static_cast<std::uint64_t>(end_row))));
}

HintRun::HintRun(std::span<std::uint64_t> hints, HintFormat format, MemoryPool& memory, Scheduler* scheduler)
    : memory_(memory), format_(format) {
  const unsigned bits = std::min(width_of(hints.size() / kMaxHintsPerBucket), 64 - format.row_bits());
  bucket_bits_ = std::min(bits, kMaxBucketBits);
  page_bits_ = bits - bucket_bits_;
  pages_ = std::vector<Page>(page_count());

  std::vector<std::size_t> sizes(page_count());
  for (const std::uint64_t hint : hints) ++sizes[page_of(hint)];
  std::vector<Buffer> contents(page_count());
  std::vector<std::uint64_t*> ends(page_count());
  for (std::size_t page = 0; page < page_count(); ++page) {
    if (sizes[page] > kMaxPageHints) throw Error(ErrorCode::kLimitExceeded, "too many rows have one key in an index");
    if (sizes[page] != 0) contents[page] = memory.allocate(page_bytes(sizes[page]));
    ends[page] = contents[page].as<std::uint64_t>();
  }
  for (const std::uint64_t hint : hints) *ends[page_of(hint)]++ = hint;

  std::vector<std::size_t> starts(page_count());
  std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), std::size_t{0});
  run_tasks(scheduler, page_count(), [&](std::size_t page) {
    if (sizes[page] == 0) return;
    auto* own = contents[page].as<std::uint64_t>();
    const std::span<std::uint64_t> sorted = hints.subspan(starts[page], sizes[page]);
    sort_hints({own, sizes[page]}, page_bits_, sorted.data());
    pages_[page].size = static_cast<std::size_t>(std::ranges::unique_copy(sorted, own).out - own);
    mark_buckets(contents[page], pages_[page].size);
    pages_[page].contents.fill(std::move(contents[page]));
  });
  for (const Page& page : pages_) size_ += page.size;
}

HintRun::HintRun(RecordReader& reader, MemoryPool& memory)
    : memory_(memory), format_(static_cast<unsigned>(reader.read_unsigned(kMaxRowBits))) {
  page_bits_ = static_cast<unsigned>(reader.read_unsigned(64 - kMinRowBits));
  bucket_bits_ = static_cast<unsigned>(reader.read_unsigned(kMaxBucketBits));
  reader.expect(format_.row_bits() >= kMinRowBits && format_.row_bits() + page_bits_ + bucket_bits_ <= 64 &&
                    page_count() <= reader.remaining_bytes(),
                "an index has an impossible shape");
  pages_ = std::vector<Page>(page_count());
  for (Page& page : pages_) {
    page.size = reader.read_unsigned(kMaxPageHints);
    if (page.size != 0) page.contents.load(reader);
    size_ += page.size;
  }
}

void HintRun::save(RecordWriter& writer) const {
  writer.write_unsigned(format_.row_bits());
  writer.write_unsigned(page_bits_);
  writer.write_unsigned(bucket_bits_);
  for (const Page& page : pages_) {
    writer.write_unsigned(page.size);
    if (page.size != 0) page.contents.save(writer);
  }
}

std::size_t HintRun::page_of(std::uint64_t hash) const { return leading_bits(hash, 0, page_bits_); }

std::size_t HintRun::page_bytes(std::size_t hint_count) const {
  return hint_count * sizeof(std::uint64_t) + ((std::size_t{1} << bucket_bits_) + 1) * sizeof(std::uint32_t);
}

void HintRun::mark_buckets(const Buffer& contents, std::size_t hint_count) const {
  const std::span hints(contents.as<std::uint64_t>(), hint_count);
  const std::span bounds(reinterpret_cast<std::uint32_t*>(hints.data() + hint_count),
                         (std::size_t{1} << bucket_bits_) + 1);
  std::ranges::fill(bounds, 0);
  for (const std::uint64_t hint : hints) ++bounds[leading_bits(hint, page_bits_, bucket_bits_) + 1];
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
}

std::span<const std::uint64_t> HintRun::page_hints(std::size_t page) const {
  if (pages_[page].size == 0) return {};
  return {pages_[page].contents.get<std::uint64_t>([&](RecordReader& reader) { return read_page(page, reader); }),
          pages_[page].size};
}

HintRun::Bucket HintRun::bucket_of(std::uint64_t hash) const {
  const std::span<const std::uint64_t> hints = page_hints(page_of(hash));
  if (hints.empty()) return {};
  const auto* bounds = reinterpret_cast<const std::uint32_t*>(hints.data() + hints.size());
  return {hints.data(), bounds + leading_bits(hash, page_bits_, bucket_bits_)};
}

void HintRun::prefetch_bucket(std::uint64_t hash) const { __builtin_prefetch(bucket_of(hash).bounds); }

void HintRun::prefetch_hints(std::uint64_t hash) const {
  const Bucket bucket = bucket_of(hash);
  if (bucket.page_hints == nullptr) return;
  __builtin_prefetch(bucket.page_hints + bucket.bounds[0]);
  __builtin_prefetch(bucket.page_hints + bucket.bounds[1]);
}

std::span<const std::uint64_t> HintRun::find(std::uint64_t hash) const {
  const Bucket bucket = bucket_of(hash);
  if (bucket.page_hints == nullptr) return {};
  const std::span hints(bucket.page_hints + bucket.bounds[0], bucket.page_hints + bucket.bounds[1]);
  const std::uint64_t least = hash & ~format_.row_mask();
  const std::uint64_t greatest = hash | format_.row_mask();
  if (hints.size() > 4 * kMaxHintsPerBucket) {
    return {std::ranges::lower_bound(hints, least), std::ranges::upper_bound(hints, greatest)};
  }
  std::size_t first = 0;
  std::size_t end = 0;
  for (const std::uint64_t hint : hints) {
    first += hint < least ? 1 : 0;
    end += hint <= greatest ? 1 : 0;
  }
  return hints.subspan(first, end - first);
}

void HintRun::write_to(std::size_t page, ExtentStore& file) const {
  if (is_written(page)) return;
  const std::span<const std::uint64_t> hints = page_hints(page);
  pages_[page].contents.write_to(file, [&](RecordWriter& writer) {
    const auto [least, greatest] =
        std::ranges::minmax(hints, {}, [&](std::uint64_t hint) { return format_.row_of(hint); });
    const std::uint64_t first_row = least & format_.row_mask();
    const std::size_t row_bytes = (width_of((greatest & format_.row_mask()) - first_row) + 7) / 8;
    writer.write_unsigned(first_row);
    writer.write_unsigned(row_bytes);
    std::string rows(hints.size() * row_bytes + sizeof(std::uint64_t), '\0');
    for (std::size_t i = 0; i < hints.size(); ++i) {
      const std::uint64_t row = (hints[i] & format_.row_mask()) - first_row;
      std::memcpy(rows.data() + i * row_bytes, &row, sizeof(row));
    }
    writer.write_raw(rows.data(), hints.size() * row_bytes);
    std::uint64_t previous = 0;
    for (const std::uint64_t hint : hints) {
      writer.write_unsigned((hint >> format_.row_bits()) - previous);
      previous = hint >> format_.row_bits();
    }
  });
}

Buffer HintRun::read_page(std::size_t page, RecordReader& reader) const {
  const std::size_t size = pages_[page].size;
  reader.expect(size <= reader.remaining_bytes(), "a page of an index is too short");
  const std::uint64_t first_row = reader.read_unsigned(format_.row_mask());
  const std::size_t row_bytes = reader.read_unsigned(sizeof(std::uint64_t));
  const std::string_view rows = reader.read_raw(size * row_bytes);
  Buffer contents = memory_.allocate(page_bytes(size));
  auto* hints = contents.as<std::uint64_t>();
  const std::uint64_t max_hash = ~std::uint64_t{0} >> format_.row_bits();
  std::uint64_t hash = 0;
  bool is_sound = true;
  for (std::size_t i = 0; i < size; ++i) {
    std::uint64_t row = 0;
    std::memcpy(&row, rows.data() + i * row_bytes, row_bytes);
    hash += reader.read_unsigned(max_hash - hash);
    hints[i] = hash << format_.row_bits() | (first_row + row);
    is_sound &=
        row <= format_.row_mask() - first_row && page_of(hints[i]) == page && (i == 0 || hints[i - 1] < hints[i]);
  }
  reader.expect(is_sound, "a page of an index is out of order");
  mark_buckets(contents, size);
  return contents;
}

}  // namespace tiercel
