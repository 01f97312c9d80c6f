#include "execution/join/partition_join.h"

#include "execution/join/matcher.h"
#include "execution/join/probe.h"
#include "types/vector_hash.h"

namespace tiercel {
namespace {

const std::uint64_t* hash_keys(std::span<const Vector> keys, std::size_t row_count, Arena& arena) {
  auto* hashes = arena.allocate_zeroed<std::uint64_t>(row_count);
  for (const Vector& key : keys) combine_hash_vector(key, row_count, hashes, arena);
  return hashes;
}

class PageStream final : public BatchStream {
 public:
  PageStream(std::span<const Page> pages, MemoryPool& memory) : pages_(pages), arena_(memory) {}

  bool next(Batch& batch) override {
    if (pages_.empty()) return false;
    arena_.reset();
    pages_.front().read(batch, arena_);
    pages_ = pages_.subspan(1);
    return true;
  }

 private:
  std::span<const Page> pages_;
  Arena arena_;
};

void fill_table(const PartitionJoin& join, std::span<const Page> build, std::span<const Page> probe, JoinTable& table,
                QueryContext& context) {
  BuildRows::Collector collector(table.rows(), context.memory);
  join.load(build, collector);
  table.rows().adopt(std::move(collector));
  table.seal_part(static_cast<double>(count_rows(probe)), join.whole_side);
}

// The build rows that some probe row matches. In an ASOF join those are at most one for each.
Partition keep_matched_rows(const PartitionJoin& join, std::span<const Page> build, std::span<const Page> probe,
                            QueryContext& context) {
  JoinTable table(join.spec, context);
  fill_table(join, build, probe, table, context);
  const std::size_t row_count = table.rows().row_count();
  Arena arena(context.memory);
  auto* matched = arena.allocate_zeroed<std::uint64_t>(mask_words(row_count));
  Matcher matcher(join.spec, table, context);
  PageStream input(probe, context.memory);
  Batch batch;
  while (input.next(batch)) {
    matcher.start(batch);
    for (Pairs pairs; matcher.next(pairs);) {
      for (const RowIndex row : std::span(pairs.build_rows, pairs.count)) set_bit(matched, row);
    }
  }

  auto* rows = arena.allocate<RowIndex>(row_count);
  Partition kept;
  TempWriter writer = join.budget.writer();
  for (std::span<const RowIndex> left(rows, mask_to_rows(matched, row_count, 0, rows)); !left.empty();) {
    Arena scratch(context.memory);
    batch = {.row_count = std::min(kBatchRows, left.size())};
    for (std::size_t c = 0; c < join.spec.kept.size(); ++c) {
      batch.columns.push_back(table.fetch(c, left.data(), batch.row_count, scratch));
    }
    kept.push_back(write_page(batch, writer, scratch));
    left = left.subspan(batch.row_count);
  }
  writer.flush();
  return kept;
}

// Some build pages against a whole probe partition.
class ChunkJoin {
 public:
  ChunkJoin(const PartitionJoin& join, std::span<const Page> build, std::span<const Page> probe, ProbeHistory* history,
            QueryContext& context)
      : table_(join.spec, context), input_(probe, context.memory) {
    fill_table(join, build, probe, table_, context);
    probe_ = open_probe(input_, join.spec, table_, context, history);
    if (!join.spec.yields_build_rows()) return;
    build_row_source_ = make_build_row_source(join.spec, table_, context);
    morsel_count_ = build_row_source_->prepare();
    build_rows_ = build_row_source_->open();
  }

  bool next(Batch& batch) {
    if (probe_ && probe_->next(batch)) return true;
    probe_ = nullptr;
    while (next_morsel_ == 0 || !build_rows_->next(batch)) {
      if (next_morsel_ == morsel_count_) return false;
      build_rows_->start(next_morsel_++);
    }
    return true;
  }

 private:
  JoinTable table_;
  PageStream input_;
  std::unique_ptr<BatchStream> probe_;
  std::unique_ptr<Source> build_row_source_;
  std::unique_ptr<MorselStream> build_rows_;
  std::size_t morsel_count_ = 0;
  std::size_t next_morsel_ = 0;
};

class PartitionJoinStream final : public MorselStream {
 public:
  PartitionJoinStream(const PartitionJoin& join, std::span<PartitionPair> pairs)
      : join_(join), pairs_(pairs), context_(join.budget.serial_context()), piece_bytes_(join.budget.worker_bytes()) {}

  void start(std::size_t morsel) override { pending_.push_back(std::exchange(pairs_[morsel], {})); }

  bool next(Batch& batch) override try {
    while (!chunk_ || !chunk_->next(batch)) {
      chunk_.reset();
      if (unjoined_.empty() && !take_next_pair()) return false;
      join_next_chunk();
    }
    mark_transient(batch);
    return true;
  } catch (const Error& error) {
    rethrow_for_operator(error, join_.budget.name());
  }

 private:
  bool is_as_of() const { return join_.spec.kind == JoinKind::kAsOf; }

  bool take_next_pair() {
    // So many passes over the probe side cost less than another split.
    constexpr std::size_t kMaxChunks = 3;
    while (!pending_.empty()) {
      pair_ = std::move(pending_.back());
      pending_.pop_back();
      if (pair_.build.empty() && !join_.spec.keeps_unmatched_probe_rows()) continue;
      if (pair_.probe.empty() && !join_.spec.keeps_unmatched_build_rows()) continue;
      if (join_.peak_bytes(pair_.build) > piece_bytes_ * (is_as_of() ? 1 : kMaxChunks) &&
          pair_.level < Fanout::kMaxLevel && !join_.spec.keys.empty()) {
        split();
        continue;
      }
      if (is_as_of() && join_.peak_bytes(pair_.build) > 2 * piece_bytes_) keep_nearest_rows();
      unjoined_ = pair_.build;
      history_.reset();
      return true;
    }
    pair_ = {};
    return false;
  }

  std::span<const Page> take_chunk() {
    std::size_t page_count = 0;
    for (std::size_t bytes = 0; page_count < unjoined_.size() && bytes < piece_bytes_; ++page_count) {
      bytes += join_.peak_bytes(unjoined_.subspan(page_count, 1));
    }
    return std::exchange(unjoined_, unjoined_.subspan(page_count)).first(page_count);
  }

  // The nearest match may be in any chunk. So this puts off all but a chunk's worth of probe rows, and cuts the build
  // side down to their nearest rows, by carrying the best so far from chunk to chunk.
  void keep_nearest_rows() {
    const std::uint64_t affordable_rows = piece_bytes_ / (join_.peak_bytes(pair_.build) / count_rows(pair_.build));
    auto end = pair_.probe.begin();
    for (std::uint64_t rows = 0; end != pair_.probe.end() && rows <= affordable_rows; ++end) rows += end->row_count;
    if (end != pair_.probe.end()) pending_.push_back({pair_.build, {end, pair_.probe.end()}, pair_.level});
    pair_.probe.erase(end, pair_.probe.end());
    Partition nearest;
    for (unjoined_ = pair_.build; !unjoined_.empty();) {
      std::ranges::copy(take_chunk(), std::back_inserter(nearest));
      nearest = keep_matched_rows(join_, nearest, pair_.probe, context_);
    }
    pair_.build = std::move(nearest);
  }

  void join_next_chunk() {
    const std::span<const Page> build = is_as_of() ? std::exchange(unjoined_, {}) : take_chunk();
    if (!history_ && !unjoined_.empty()) history_.emplace(context_.memory);
    if (history_) history_->start_pass(unjoined_.empty());
    chunk_.emplace(join_, build, pair_.probe, history_ ? &*history_ : nullptr, context_);
  }

  void split() {
    // Enough for parts of half a piece.
    Fanout fanout = Fanout::suiting(join_.budget, pair_.level + 1);
    fanout.bits = std::min<unsigned>(fanout.bits, std::bit_width(2 * join_.peak_bytes(pair_.build) / piece_bytes_));
    const std::uint64_t build_rows = count_rows(pair_.build);
    ProbeHasher hasher(join_.spec, context_);
    std::vector<Partition> build =
        split(pair_.build, join_.build_layouts, fanout,
              [&](const Batch& rows, Arena& arena) { return hash_build_rows(join_.spec, rows, arena); });
    std::vector<Partition> probe = split(pair_.probe, join_.probe_layouts, fanout,
                                         [&](const Batch& rows, Arena& arena) { return hasher.hash(rows, arena); });
    for (std::size_t i = 0; i < fanout.count(); ++i) {
      const bool is_one_key = count_rows(build[i]) > build_rows / 16 * 15;
      pending_.push_back({std::move(build[i]), std::move(probe[i]), is_one_key ? Fanout::kMaxLevel : fanout.level});
    }
  }

  std::vector<Partition> split(Partition& pages, std::span<const ColumnLayout> layouts, Fanout fanout,
                               FunctionRef<const std::uint64_t*(const Batch&, Arena&)> hash) {
    BufferedPartitionWriter writer(layouts, fanout, join_.budget);
    Arena arena(context_.memory);
    Batch batch;
    for (Page& page : pages) {
      context_.check_interrupt();
      arena.reset();
      std::exchange(page, {}).read(batch, arena);
      writer.add(batch, hash(batch, arena), arena);
    }
    std::vector<Partition> parts;
    writer.finish(parts);
    return parts;
  }

  const PartitionJoin& join_;
  std::span<PartitionPair> pairs_;
  QueryContext context_;
  std::size_t piece_bytes_;
  std::vector<PartitionPair> pending_;
  PartitionPair pair_;
  std::span<const Page> unjoined_;  // Of pair_.build.
  std::optional<ProbeHistory> history_;
  std::optional<ChunkJoin> chunk_;
};

// A dense index has a bitmap over the range of its key, with ranks, and a few numbers for each row.
std::size_t index_row_bytes(const JoinSpec& spec, const ColumnTable& columns, double row_count) {
  constexpr double kDenseIndexBytes = 16;
  constexpr double kHashIndexBytes = 48;
  if (spec.keys.empty()) return 1;
  if (spec.keys.size() != 1 || !spec.keys[0].right->type.is_integral() || row_count < 1) return kHashIndexBytes;
  const auto bits = static_cast<double>(derive_facts(*spec.keys[0].right, columns).range.span());
  return static_cast<std::size_t>(std::min(kDenseIndexBytes + bits / 4 / row_count, kHashIndexBytes));
}

}  // namespace

JoinFootprint::JoinFootprint(const JoinSpec& spec, const ColumnTable& columns, double row_count)
    : row_width_(row_width(kept_layouts(spec, columns))), index_bytes_(index_row_bytes(spec, columns, row_count)) {
  constexpr std::size_t kRangeIndexBytes = 48;
  if (!spec.inequalities.empty()) index_bytes_ += kRangeIndexBytes;
}

const std::uint64_t* hash_build_rows(const JoinSpec& spec, const Batch& kept, Arena& arena) {
  auto* keys = arena.allocate<Vector>(spec.keys.size());
  for (std::size_t key = 0; key < spec.keys.size(); ++key) keys[key] = kept.columns[spec.key_positions[key]];
  return hash_keys({keys, spec.keys.size()}, kept.row_count, arena);
}

const std::uint64_t* ProbeHasher::hash(const Batch& probe, Arena& arena) {
  projector_.project(probe, keys_, arena);
  return hash_keys(keys_.columns, probe.row_count, arena);
}

std::size_t PartitionJoin::peak_bytes(std::span<const Page> build) const {
  std::size_t bytes = 0;
  for (const Page& page : build) bytes += page.row_count * footprint.peak_row_bytes() + page.text_bytes;
  return bytes;
}

void PartitionJoin::load(std::span<const Page> build, BuildRows::Collector& collector) const {
  Arena arena(budget.context().memory);
  Batch kept;
  for (const Page& page : build) {
    budget.context().check_interrupt();
    arena.reset();
    page.read(kept, arena);
    for_each_kept_part(spec, kept, arena,
                       [&](const Batch& rows, bool matchable) { collector.add(rows, 0, matchable, arena); });
  }
}

std::unique_ptr<MorselStream> PartitionJoin::open(std::span<PartitionPair> pairs) const {
  return std::make_unique<PartitionJoinStream>(*this, pairs);
}

}  // namespace tiercel
