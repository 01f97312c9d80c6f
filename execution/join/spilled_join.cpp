#include "execution/join/spilled_join.h"

#include "types/vector_ops.h"

namespace tiercel {

class SpilledJoin::ResidentRowStream final : public BatchStream {
 public:
  ResidentRowStream(SpilledJoin& owner, BatchStream& input)
      : owner_(owner),
        input_(input),
        hasher_(owner.join_.spec, owner.context_),
        arena_(owner.context_.memory),
        writer_(owner.borrow_writer()) {}
  ~ResidentRowStream() override { owner_.give_back(writer_); }

  bool next(Batch& batch) override {
    while (input_.next(batch)) {
      owner_.context_.check_interrupt();
      arena_.reset();
      const std::uint64_t* hashes = hasher_.hash(batch, arena_);
      if (owner_.resident_count_ == 0) {
        writer_.add(batch, hashes, arena_);
      } else if (keep_resident_rows(batch, hashes)) {
        return true;
      }
    }
    return false;
  }

 private:
  bool keep_resident_rows(Batch& batch, const std::uint64_t* hashes) {
    const std::size_t count = batch.row_count;
    const Fanout fanout = owner_.fanout_;
    const std::size_t resident_count = owner_.resident_count_;
    auto* is_aside = arena_.allocate<std::int8_t>(count);
    for (std::size_t row = 0; row < count; ++row) is_aside[row] = fanout.partition_of(hashes[row]) >= resident_count;
    auto* aside = arena_.allocate<std::uint64_t>(mask_words(count));
    bytes_to_mask(is_aside, count, aside);

    aside_ = batch;
    aside_.columns.push_back({.data = hashes, .lane = Lane::kInt64});
    filter_batch(aside_, aside, arena_);
    if (aside_.row_count != 0) writer_.add(aside_, aside_.columns.back().values<std::uint64_t>(), arena_);

    auto* resident = arena_.allocate<std::uint64_t>(mask_words(count));
    fill_mask(resident, count);
    for (std::size_t i = 0; i < mask_words(count); ++i) resident[i] &= ~aside[i];
    filter_batch(batch, resident, arena_);
    return batch.row_count != 0;
  }

  SpilledJoin& owner_;
  BatchStream& input_;
  ProbeHasher hasher_;
  Arena arena_;
  Batch aside_;
  BufferedPartitionWriter& writer_;
};

SpilledJoin::SpilledJoin(const JoinSpec& spec, JoinFootprint footprint, OperatorBudget& budget)
    : join_{spec, footprint, kept_layouts(spec, budget.context().columns),
            layouts_of(spec.probe_input, budget.context().columns), budget},
      budget_(budget),
      context_(budget.context()),
      fanout_(spec.keys.empty() ? Fanout{} : Fanout::suiting(budget, 0)),
      filter_words_(context_.memory) {}

BufferedPartitionWriter& SpilledJoin::borrow_writer() {
  const std::scoped_lock lock(mutex_);
  if (idle_writers_.empty()) {
    idle_writers_.reserve(writers_.size() + 1);  // So that giving back cannot fail.
    return writers_.emplace_back(is_sealed_ ? join_.probe_layouts : join_.build_layouts, fanout_, budget_);
  }
  BufferedPartitionWriter& writer = *idle_writers_.back();
  idle_writers_.pop_back();
  return writer;
}

void SpilledJoin::give_back(BufferedPartitionWriter& writer) {
  const std::scoped_lock lock(mutex_);
  idle_writers_.push_back(&writer);
}

void SpilledJoin::finish_writers(std::vector<Partition>& partitions) {
  context_.scheduler.parallel_for(writers_.size(), [&](std::size_t i, std::size_t) { writers_[i].flush(); });
  partitions.resize(fanout_.count());
  for (BufferedPartitionWriter& writer : writers_) writer.finish(partitions);
  idle_writers_.clear();
  writers_.clear();
}

void SpilledJoin::add_build_rows(const Batch& kept, BufferedPartitionWriter& writer, Arena& scratch) {
  if (join_.spec.null_aware) {
    const Vector key = flatten(kept.columns[join_.spec.key_positions[0]], kept.row_count, scratch);
    if (key.validity && count_set_bits(key.validity, kept.row_count) != kept.row_count) has_null_key_ = true;
  }
  writer.add(kept, hash_build_rows(join_.spec, kept, scratch), scratch);
}

void SpilledJoin::seal(JoinTable& table, double probe_rows, const FilterDemands& demands, JoinFilters& filters) {
  finish_writers(build_);
  is_sealed_ = true;
  join_.whole_side = {.has_rows = std::ranges::any_of(build_, [](const Partition& rows) { return !rows.empty(); }),
                      .has_null_key = has_null_key_};
  budget_.keep_only(0);
  for (std::size_t key = 0; key < join_.spec.keys.size(); ++key) {
    if (const FilterDemand* demand = find_demand(join_.spec.keys[key], demands)) build_filter(key, *demand, filters);
  }
  load_resident_partitions(table);
  table.seal_part(probe_rows, join_.whole_side);
}

// The keys alone often fit, and the filter then saves writing most of the probe side.
void SpilledJoin::build_filter(std::size_t key, const FilterDemand& demand, JoinFilters& filters) {
  constexpr std::size_t kFilterRowBytes = 4;
  const std::size_t position = join_.spec.key_positions[key];
  const ColumnLayout& layout = join_.build_layouts[position];
  std::size_t row_count = 0;
  for (const Partition& partition : build_) row_count += count_rows(partition);
  const std::size_t claimed_before = budget_.claimed_bytes();
  if (layout.lane == Lane::kString || !budget_.try_claim(row_count * (lane_bytes(layout.lane) + kFilterRowBytes)))
    return;

  ColumnBuffer keys({&layout, 1}, context_.memory);
  keys.reserve(row_count);
  context_.scheduler.parallel_for(build_.size(), [&](std::size_t partition, std::size_t /*worker*/) {
    Arena arena(context_.memory);
    Batch batch;
    for (const Page& page : build_[partition]) {
      context_.check_interrupt();
      arena.reset();
      page.read(batch, arena);
      batch.columns = {batch.columns[position]};
      auto* valid = arena.allocate<std::uint64_t>(mask_words(batch.row_count));
      fill_mask(valid, batch.row_count);
      intersect_mask(valid, std::exchange(batch.columns[0].validity, nullptr), batch.row_count);
      filter_batch(batch, valid, arena);
      const std::scoped_lock lock(mutex_);
      if (batch.row_count != 0) keys.append(batch, arena);
    }
  });
  JoinFilter filter{.no_keys = keys.row_count() == 0, .key_count = keys.row_count()};
  const std::size_t bytes_before = filter_words_.reserved_bytes();
  if (!filter.no_keys) {
    filter.keys = build_key_filter(keys.rows().columns[0], filter.key_count, filter.key_count, nullptr, demand,
                                   filter_words_, context_);
  }
  filters[*join_.spec.keys[key].filter] = filter;
  budget_.keep_only(claimed_before + filter_words_.reserved_bytes() - bytes_before);
}

void SpilledJoin::load_resident_partitions(JoinTable& table) {
  // A smaller share would save little, and take memory that other operators could use.
  constexpr std::size_t kLeastResidentShare = 4;
  const std::size_t claimed_before = budget_.claimed_bytes();
  while (resident_count_ < build_.size() && budget_.try_claim(join_.peak_bytes(build_[resident_count_]))) {
    ++resident_count_;
  }
  if (resident_count_ * kLeastResidentShare < build_.size()) {
    resident_count_ = 0;
    budget_.keep_only(claimed_before);
  }
  std::vector<std::optional<BuildRows::Collector>> collectors(context_.scheduler.thread_count());
  context_.scheduler.parallel_for(resident_count_, [&](std::size_t partition, std::size_t worker) {
    if (!collectors[worker]) collectors[worker].emplace(table.rows(), context_.memory);
    join_.load(std::exchange(build_[partition], {}), *collectors[worker]);
  });
  for (std::optional<BuildRows::Collector>& collector : collectors) {
    if (collector) table.rows().adopt(std::move(*collector));
  }
}

std::unique_ptr<BatchStream> SpilledJoin::open_resident_rows(BatchStream& input) {
  return std::make_unique<ResidentRowStream>(*this, input);
}

std::size_t SpilledJoin::prepare() {
  std::vector<Partition> probe;
  finish_writers(probe);
  std::uint64_t probe_rows = 0;
  for (const Partition& partition : probe) probe_rows += count_rows(partition);
  for (std::size_t i = resident_count_; i < build_.size(); ++i) {
    add_pairs(std::move(build_[i]), std::move(probe[i]), probe_rows);
  }
  return pairs_.size();
}

// Several workers share a partition that has much of the probe side, each with its own copy of the build rows.
void SpilledJoin::add_pairs(Partition build, Partition probe, std::uint64_t all_probe_rows) {
  const std::uint64_t share = count_rows(probe) * context_.scheduler.thread_count() / (all_probe_rows + 1);
  const std::size_t slice_count = join_.spec.yields_build_rows() ? 1 : share + 1;
  const auto edge = [&](std::size_t slice) { return probe.begin() + std::ssize(probe) * slice / slice_count; };
  if (slice_count == 1) return pairs_.push_back({std::move(build), std::move(probe)});
  for (std::size_t slice = 0; slice < slice_count; ++slice) pairs_.push_back({build, {edge(slice), edge(slice + 1)}});
}

std::unique_ptr<MorselStream> SpilledJoin::open() { return join_.open(pairs_); }

}  // namespace tiercel
