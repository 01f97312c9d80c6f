#include "api/host/host_aggregate.h"

#include <atomic>

#include "functions/aggregate/group_array.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr std::size_t kMaxTravellingBytes = 64;

using Callbacks = tiercel_aggregate_function;

}  // namespace

class HostAggregate::States final : public Accumulator {
 public:
  explicit States(const AccumulatorContext& context)
      : aggregate_(static_cast<const HostAggregate&>(*context.kind)),
        exchange_(aggregate_.overload_),
        heads_(context.strings.pool()),
        blocks_(context.strings.pool()) {}

  void resize(std::size_t group_count) override {
    heads_.resize_zeroed(group_count);
    if (!aggregate_.uses_cells_) blocks_.resize_zeroed(group_count * aggregate_.block_count_);
  }

  void update(const GroupedRows& rows, const Vector* arguments, Arena& scratch) override {
    const HostOverload& overload = aggregate_.overload_;
    overload.run([&] {
      void** states = states_to_change(rows, scratch);
      const auto batch =
          exchange_.export_arguments({{arguments, arguments + overload.parameters.size()}, rows.count()});
      aggregate_.callbacks_.call(&Callbacks::update, states, overload.arguments_schema.get(), batch.get());
    });
  }

  void merge(const GroupedRows& rows, const Vector* columns, Arena& scratch) override {
    aggregate_.overload_.run([&] {
      const RowIndex* groups = rows.groups(scratch);
      void** sources = aggregate_.unpack(columns, rows.count(), scratch);
      auto* targets = scratch.allocate<void*>(rows.count());
      std::size_t count = 0;
      for (std::size_t i = 0; i < rows.count(); ++i) {
        if (sources[i] == nullptr) continue;
        sources[count] = sources[i];
        targets[count++] = state_to_change(groups[i]);
      }
      if (count != 0) aggregate_.callbacks_.call(&Callbacks::merge, targets, sources, count);
    });
  }

  void read(std::size_t first_group, std::size_t group_count, Vector* columns, Arena& scratch) const override {
    for (std::size_t column = 0; column < aggregate_.column_count; ++column) {
      auto* words = scratch.allocate<std::int64_t>(group_count);
      for (std::size_t i = 0; i < group_count; ++i) {
        words[i] = column == 0 ? give_away(first_group + i)
                               : blocks_of(first_group + i)[(column - 1) / 2].words[(column - 1) % 2];
      }
      columns[column] = flat_vector(words);
    }
  }

 private:
  // In a head: the cell's address has been read, so the cell must stay as it is.
  static constexpr std::int64_t kGivenAway = 1;
  static constexpr std::int64_t kHasRows = 2;  // The head of a state that has no cell.

  Block* blocks_of(std::size_t group) const { return blocks_.data() + group * aggregate_.block_count_; }

  std::int64_t give_away(std::size_t group) const {
    std::atomic_ref<std::int64_t> head(heads_.data()[group]);  // Threads may read one accumulator at once.
    const std::int64_t address = head.load(std::memory_order_relaxed) & ~kGivenAway;
    if (aggregate_.uses_cells_ && address != 0) head.store(address | kGivenAway, std::memory_order_relaxed);
    return address;
  }

  void* state_to_change(std::size_t group) {
    std::int64_t& head = heads_.data()[group];
    if (!aggregate_.uses_cells_) {
      if (std::exchange(head, kHasRows) == 0) aggregate_.initialize(blocks_of(group));
      return blocks_of(group);
    }
    void* state = std::bit_cast<void*>(head & ~kGivenAway);
    if (state != nullptr && (head & kGivenAway) == 0) return state;
    void* fresh = aggregate_.make_cell();
    if (state != nullptr) aggregate_.callbacks_.call(&Callbacks::merge, &fresh, &state, std::size_t{1});
    head = std::bit_cast<std::int64_t>(fresh);
    return fresh;
  }

  void** states_to_change(const GroupedRows& rows, Arena& scratch) {
    const std::size_t count = rows.count();
    auto* states = scratch.allocate<void*>(count);
    if (rows.is_one_group()) {
      std::fill_n(states, count, state_to_change(rows.first_group()));
      return states;
    }
    // In locals, since the compiler must assume that each store to `states` changes the members.
    const RowIndex* groups = rows.groups(scratch);
    const std::int64_t* heads = heads_.data();
    Block* blocks = blocks_.data();
    const std::size_t block_count = aggregate_.block_count_;
    for (std::size_t i = 0; i < count; ++i) {
      const RowIndex group = groups[i];
      states[i] = heads[group] == kHasRows ? blocks + group * block_count : state_to_change(group);
    }
    return states;
  }

  const HostAggregate& aggregate_;
  HostExchange exchange_;
  GroupArray<std::int64_t> heads_;
  GroupArray<Block> blocks_;
};

HostAggregate::HostAggregate(const HostOverload& overload)
    : AccumulatorKind{make_accumulator<States>},
      overload_(overload),
      callbacks_(std::get<HostOverload::Aggregate>(overload.callbacks)),
      block_count_((callbacks_->state_bytes + sizeof(Block) - 1) / sizeof(Block)),
      uses_cells_(callbacks_->destroy_state != nullptr || callbacks_->state_bytes > kMaxTravellingBytes),
      function_{.info = {.name = overload.name},
                .argument_count = overload.parameters.size(),
                .choose = [this](AggregateArguments arguments) { return recipe(arguments); }},
      cell_memory_(*overload.memory) {
  column_count = 1 + (uses_cells_ ? 0 : (callbacks_->state_bytes + 7) / 8);
  takes_nulls = callbacks_->sees_nulls;
}

HostAggregate::~HostAggregate() {
  for (Cell* cell = cells_; cell != nullptr && callbacks_->destroy_state != nullptr; cell = cell->next) {
    if (cell->is_initialized) callbacks_->destroy_state(callbacks_->context, cell + 1);
  }
}

AggregateRecipe HostAggregate::recipe(AggregateArguments arguments) const {
  if (arguments.size() != overload_.parameters.size()) {
    throw Error(ErrorCode::kUnsupported, "ORDER BY in a call of the host's aggregate {}() is not supported",
                overload_.name);
  }
  return {overload_.parameters, overload_.result, {this}, [this](const FinishInput& input) { return finish(input); }};
}

void HostAggregate::initialize(void* state) const {
  if (callbacks_->initialize != nullptr) callbacks_.call(&Callbacks::initialize, state);
}

void* HostAggregate::make_cell() const {
  const std::size_t bytes = sizeof(Cell) + block_count_ * sizeof(Block);
  Cell* cell = nullptr;
  {
    const std::scoped_lock lock(mutex_);
    cell = cells_ = new (cell_memory_.allocate_zeroed<std::byte>(bytes)) Cell{cells_, false};
  }
  initialize(cell + 1);
  cell->is_initialized = true;
  return cell + 1;
}

void** HostAggregate::unpack(const Vector* columns, std::size_t count, Arena& arena) const {
  const auto words_of = [&](std::size_t column) {
    return to_lane(columns[column], count, Lane::kInt64, arena).values<std::int64_t>();
  };
  Block* blocks = uses_cells_ ? nullptr : arena.allocate<Block>(count * block_count_);
  for (std::size_t word = 0; word + 1 < column_count; ++word) {
    const std::int64_t* words = words_of(word + 1);
    for (std::size_t i = 0; i < count; ++i) blocks[i * block_count_ + word / 2].words[word % 2] = words[i];
  }
  const std::int64_t* heads = words_of(0);
  auto* states = arena.allocate<void*>(count);
  for (std::size_t i = 0; i < count; ++i) {
    states[i] = uses_cells_ || heads[i] == 0 ? std::bit_cast<void*>(heads[i]) : blocks + i * block_count_;
  }
  return states;
}

Vector HostAggregate::finish(const FinishInput& input) const {
  Arena& arena = input.arena;
  void** states = unpack(input.states, input.group_count, arena);
  auto* has_rows = arena.allocate_zeroed<std::uint64_t>(mask_words(input.group_count));
  std::size_t count = 0;
  for (std::size_t group = 0; group < input.group_count; ++group) {
    if (states[group] == nullptr) continue;
    set_bit(has_rows, group);
    states[count++] = states[group];
  }
  if (count == 0) return flatten(null_vector(overload_.result.full_lane()), input.group_count, arena);
  return overload_.run([&] {
    ExportedColumn given;
    callbacks_.call(&Callbacks::finish, states, count, given.schema.get(), given.array.get());
    const Vector values = HostExchange(overload_).import_values(given, count, arena);
    return count == input.group_count ? values : spread_rows(values, has_rows, input.group_count, arena);
  });
}

}  // namespace tiercel
