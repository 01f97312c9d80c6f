#include "execution/join/chunks.h"
#include "execution/join/probe.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class BuildRowStream final : public MorselStream {
 public:
  BuildRowStream(const JoinSpec& spec, const JoinTable& table, MemoryPool& memory)
      : spec_(spec), table_(table), morsel_arena_(memory), batch_arena_(memory) {}

  void start(std::size_t morsel) override {
    morsel_arena_.reset();
    const std::size_t first = morsel * kChunkRows;
    const std::size_t count = std::min(kChunkRows, table_.rows().row_count() - first);
    auto* mask = morsel_arena_.allocate<std::uint64_t>(mask_words(count));
    bytes_to_mask(table_.match_flags() + first, count, mask);
    if (spec_.keeps_unmatched_build_rows()) {
      for (std::size_t i = 0; i < mask_words(count); ++i) mask[i] = ~mask[i];
    }
    auto* rows = morsel_arena_.allocate<RowIndex>(count);
    rows_ = {rows, mask_to_rows(mask, count, static_cast<RowIndex>(first), rows)};
  }

  bool next(Batch& batch) override {
    if (rows_.empty()) return false;
    batch_arena_.reset();
    batch.row_count = std::min(rows_.size(), kBatchRows);
    batch.columns.clear();
    for (const JoinColumn& column : spec_.outputs) {
      batch.columns.push_back(column.side == JoinColumn::Side::kBuild
                                  ? table_.fetch(column.position, rows_.data(), batch.row_count, batch_arena_)
                                  : null_vector(column.lane));
    }
    rows_ = rows_.subspan(batch.row_count);
    return true;
  }

 private:
  const JoinSpec& spec_;
  const JoinTable& table_;
  Arena morsel_arena_;
  Arena batch_arena_;
  std::span<const RowIndex> rows_;  // Those of the morsel that are still to come.
};

class BuildRowSource final : public Source {
 public:
  BuildRowSource(const JoinSpec& spec, const JoinTable& table, MemoryPool& memory)
      : spec_(spec), table_(table), memory_(memory) {}

  std::size_t prepare() override { return chunk_count(table_.rows().row_count()); }
  std::unique_ptr<MorselStream> open() override { return std::make_unique<BuildRowStream>(spec_, table_, memory_); }

 private:
  const JoinSpec& spec_;
  const JoinTable& table_;
  MemoryPool& memory_;
};

}  // namespace

std::unique_ptr<Source> make_build_row_source(const JoinSpec& spec, const JoinTable& table, QueryContext& context) {
  return std::make_unique<BuildRowSource>(spec, table, context.memory);
}

}  // namespace tiercel
