#include "gpu/operators/join_index.h"

#include <algorithm>
#include <bit>

namespace tiercel::gpu {
namespace {

std::uint64_t ranked_word_count(std::uint64_t word_count) { return word_count / 32 + 1; }

// Bits cost a quarter of a byte for each possible key, but are cleared and ranked at the full speed of memory, and keep
// neighbouring keys together.
bool suits_bits(std::uint64_t word_count, std::uint64_t row_count, std::size_t available_bytes) {
  constexpr std::uint64_t kAlwaysDense = std::uint64_t{1} << 24;
  constexpr std::uint64_t kMaxWordsPerRow = 1024;
  return word_count < std::uint64_t{1} << 32 && word_count <= std::max(kAlwaysDense, kMaxWordsPerRow * row_count) &&
         word_count / 4 <= available_bytes / 8;
}

}  // namespace

void JoinIndex::allocate_keys(Run& run, const IndexNeeds& needs) {
  if (needs.word_count && suits_bits(*needs.word_count, view_.row_count, run.device().available_bytes())) {
    view_.size = *needs.word_count;
    keys_ = run.allocate_zeroed<UInt64>(ranked_word_count(view_.size));
    view_.ranked_bits = keys_.as<UInt64>();
  } else {
    view_.size = std::bit_ceil(2 * view_.row_count + 1);
    keys_ = run.stream().allocate_filled(view_.size * sizeof(UInt64), 0xff);
    view_.slots = keys_.as<UInt64>();
  }
}

void JoinIndex::build(Run& run, const UInt64* keys, std::uint64_t row_count, const IndexNeeds& needs) {
  view_ = {.hash_mask = run.knobs().hash_mask, .row_count = row_count};
  allocate_keys(run, needs);
  if (row_count == 0) return;
  if (needs.marks_matches) {
    matched_ = run.allocate_zeroed<unsigned char>(row_count);
    view_.matched = matched_.as<unsigned char>();
  }

  const DeviceBuffer summary_buffer = run.allocate_zeroed<IndexSummary>(1);
  const IndexArguments arguments = {.index = view_, .keys = keys, .summary = summary_buffer.as<IndexSummary>()};
  run.launch("insert_keys", row_count, arguments);
  if (view_.ranked_bits != nullptr && needs.lists_rows) {
    run.prefix_sum(view_.ranked_bits, ranked_word_count(view_.size), /*ranks_bits=*/true);
  }
  const auto summary = run.stream().read<IndexSummary>(summary_buffer.address());
  view_.has_null_key = summary.has_null_key != 0;
  if (needs.lists_rows) list_rows(run, arguments, summary);
}

void JoinIndex::list_rows(Run& run, IndexArguments arguments, const IndexSummary& summary) {
  const bool is_dense = view_.ranked_bits != nullptr;
  // Ranks ascend with the keys, so the candidates of sorted rows are those rows themselves.
  const bool is_in_place = is_dense && summary.is_unordered == 0;
  const bool has_duplicates = summary.has_duplicates != 0;
  arguments.id_count = is_dense ? std::min(view_.row_count, view_.size) : view_.size;

  DeviceBuffer ranks;
  if (has_duplicates) {
    starts_ = run.allocate_zeroed<UInt64>(arguments.id_count + 1);
    if (!is_in_place) ranks = run.device().allocate(view_.row_count * sizeof(UInt64));
    arguments.index.starts = view_.starts = starts_.as<UInt64>();
    arguments.ranks = ranks.as<UInt64>();
    run.launch("count_candidates", view_.row_count, arguments);
    run.prefix_sum(view_.starts, arguments.id_count + 1);
  }
  if (is_in_place) return;
  rows_ = run.device().allocate((has_duplicates ? view_.row_count : arguments.id_count) * sizeof(UInt64));
  arguments.index.rows = view_.rows = rows_.as<UInt64>();
  run.launch("place_candidates", view_.row_count, arguments);
  if (has_duplicates) run.launch("sort_candidates", arguments.id_count, arguments);
}

}  // namespace tiercel::gpu
