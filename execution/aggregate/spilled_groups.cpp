#include "execution/aggregate/spilled_groups.h"

#include "execution/aggregate/group_block.h"
#include "execution/aggregate/group_table.h"

namespace tiercel {

class SpilledGroups::MergeStream final : public MorselStream {
 public:
  explicit MergeStream(SpilledGroups& owner)
      : owner_(owner),
        plan_(owner.plan_),
        piece_bytes_(owner.budget_.worker_bytes()),
        arena_(plan_.context().memory),
        strings_(plan_.context().memory),
        table_(plan_, strings_) {}

  void start(std::size_t morsel) override { pending_.push_back({std::exchange(owner_.partitions_[morsel], {}), 0}); }

  bool next(Batch& groups) override try {
    while (next_group_ == table_.size()) {
      clear_table();
      if (pending_.empty()) return false;
      Part part = std::move(pending_.back());
      pending_.pop_back();
      merge(std::move(part));
    }
    arena_.reset();
    table_.read(next_group_, std::min(kBatchRows, table_.size() - next_group_), groups, arena_);
    next_group_ += groups.row_count;
    return true;
  } catch (const Error& error) {
    rethrow_for_operator(error, owner_.budget_.name());
  }

 private:
  struct Part {
    Partition pages;
    unsigned level;  // Of the split that made it.
  };

  void clear_table() {
    table_.clear();
    strings_ = Arena(strings_.pool());
    next_group_ = 0;
  }

  void merge(Part part) {
    std::optional<Writer> deeper;
    const auto spill_table = [&] {
      if (!deeper) deeper.emplace(owner_, Fanout{.bits = 4, .level = part.level + 1});
      arena_.reset();
      table_.read(0, table_.size(), groups_, arena_);
      deeper->write(groups_);
      clear_table();
    };
    for (Page& page : part.pages) {
      const bool can_split = table_.size() > 1 && part.level < Fanout::kMaxLevel;
      if (can_split && plan_.table_bytes(table_.size()) + plan_.kept_bytes(strings_) > piece_bytes_) spill_table();
      merge(std::exchange(page, {}));
    }
    if (!deeper) return;
    spill_table();
    std::vector<Partition> parts;
    deeper->finish(parts);
    for (Partition& pages : parts) pending_.push_back({std::move(pages), part.level + 1});
  }

  void merge(const Page& page) {
    plan_.context().check_interrupt();
    arena_.reset();
    page.read(groups_, arena_);
    const std::size_t count = groups_.row_count;
    widen_words(plan_.codec(), groups_, arena_);
    for (const HeldState& held : owner_.held_states_) {
      held.packing.unpack(&groups_.columns[held.first_column], count, strings_, arena_);
    }
    const Vector* states = groups_.columns.data() + plan_.codec().column_count();
    if (plan_.codec().key_count() == 0) {
      if (table_.size() == 0) table_.append(nullptr, 1);
      return table_.states().merge(GroupedRows::one_group(count, 0), states, arena_);
    }
    const RowIndex* groups = table_.find_or_add(groups_.columns.data(), count, arena_);
    table_.states().merge(GroupedRows::scattered(count, groups), states, arena_);
  }

  SpilledGroups& owner_;
  const GroupingPlan& plan_;
  std::size_t piece_bytes_;
  Arena arena_;
  Arena strings_;
  GroupTable table_;
  Batch groups_;
  std::vector<Part> pending_;
  std::size_t next_group_ = 0;
};

class SpilledGroups::Merge final : public Source {
 public:
  explicit Merge(SpilledGroups& owner) : owner_(owner) {}

  std::size_t prepare() override { return owner_.partitions_.size(); }
  std::unique_ptr<MorselStream> open() override { return std::make_unique<MergeStream>(owner_); }
  void describe(Details& details) const override { details.emplace_back("Method", "partitions"); }

 private:
  SpilledGroups& owner_;
};

SpilledGroups::Writer::Writer(SpilledGroups& owner, Fanout fanout)
    : owner_(owner), partitions_(fanout, owner.budget_), held_rows_(owner.budget_.writer()) {}

void SpilledGroups::Writer::write(const Batch& groups) {
  const KeyCodec& codec = owner_.plan_.codec();
  Arena arena(owner_.plan_.context().memory);
  const std::uint64_t* hashes = codec.key_count() == 0 ? arena.allocate_zeroed<std::uint64_t>(groups.row_count)
                                                       : codec.hash(groups.columns.data(), groups.row_count, arena);
  partitions_.write(groups, hashes, [&](Batch& page, Arena& scratch) {
    for (HeldState& held : owner_.held_states_) {
      held.packing.pack(&page.columns[held.first_column], page.row_count, held_rows_, scratch);
    }
  });
}

void SpilledGroups::Writer::finish(std::vector<Partition>& partitions) {
  held_rows_.flush();
  partitions_.finish(partitions);
}

SpilledGroups::SpilledGroups(const GroupingPlan& plan, OperatorBudget& budget)
    : plan_(plan), budget_(budget), fanout_(plan.codec().key_count() == 0 ? Fanout{} : Fanout::suiting(budget, 0)) {
  for (const AccumulatorPlan& accumulator : plan.accumulators()) {
    if (!accumulator.kind->holds_rows) continue;
    held_states_.emplace_back(plan.codec().column_count() + accumulator.first_state, accumulator);
  }
}

bool SpilledGroups::supports(const GroupingPlan& plan) {
  return std::ranges::all_of(plan.accumulators(), [](const AccumulatorPlan& accumulator) {
    return !accumulator.kind->holds_rows || HeldPacking::supports(*accumulator.kind);
  });
}

std::unique_ptr<Source> SpilledGroups::merge() { return std::make_unique<Merge>(*this); }

}  // namespace tiercel
