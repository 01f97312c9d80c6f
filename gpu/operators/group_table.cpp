#include "gpu/operators/group_table.h"

#include <algorithm>
#include <bit>

#include "gpu/codegen/expressions.h"

namespace tiercel::gpu {
namespace {

constexpr std::size_t kCacheBytes = std::size_t{24} << 10;
constexpr std::uint64_t kMaxProbes = 128;

std::uint64_t slots_for(double group_count) {
  return std::bit_ceil(static_cast<std::uint64_t>(std::clamp(2 * group_count, 2.0, 0x1p48)));
}

// A direct table is cleared and read whole, at the full speed of memory. A hashed one pays a miss for each row.
bool suits_direct_table(std::uint64_t word_count, std::size_t slot_bytes, const GroupEstimates& estimates,
                        const Device& device) {
  constexpr double kAlwaysDirect = 4096;
  constexpr double kSlotsPerGroup = 8;
  constexpr double kCheapBytes = 64 << 20;
  const auto slots = static_cast<double>(word_count);
  const double bytes = slots * static_cast<double>(slot_bytes);
  if (bytes > static_cast<double>(device.limit_bytes()) / 4) return false;
  return slots <= std::max(kAlwaysDirect, kSlotsPerGroup * estimates.groups) ||
         (bytes <= kCheapBytes && slots <= 4 * estimates.input_rows);
}

}  // namespace

GroupTable::GroupTable(Planning& planning, ColumnList keys, GroupStates states, std::vector<Output> outputs,
                       GroupEstimates estimates)
    : keys_(std::move(keys)),
      states_(std::move(states)),
      outputs_(std::move(outputs)),
      estimates_(estimates),
      hash_mask_(planning.knobs.hash_mask),
      holds_text_(has_text(layouts_of(keys_, planning.columns))) {
  for (const ColumnId key : keys_)
    parts_.push_back(KeyPart::of(planning.columns[key].type, planning.columns[key].facts));
  for (const Output& output : outputs_) {
    const ColumnInfo& column = planning.columns[output.column];
    holds_text_ |= column.layout().lane == Lane::kString;
    // An empty slot is sieved too, where a code might lie outside its dictionary.
    if (!column.type.is_string()) sievable_.push_back(output.column);
  }
  choose_layout(planning);
}

void GroupTable::choose_layout(const Planning& planning) {
  packing_ = KeyPacking::plan(parts_);
  if (keys_.empty()) return;
  if (packing_ && planning.optimizations.enabled("gpu_dense_keys") &&
      suits_direct_table(packing_->word_count(), (states_.word_count() + 1) * sizeof(UInt64), estimates_,
                         planning.device)) {
    presence_word_ = states_.add_presence();
    return;
  }
  key_words_ = 1;
  if (packing_) return;
  for (const KeyPart& part : parts_) {
    key_offsets_.push_back(key_words_ - 1);
    key_words_ += (is_two_words(form_of(part.layout)) ? 2 : 1) + (part.layout.nullable ? 1 : 0);
  }
}

// Code.

// A long key is stored as, for each part, whether it is valid (if it may not be) and then its value.
std::string GroupTable::write_long_key_search(KernelWriter& writer, std::span<const Scalar> values) const {
  std::string words;
  std::string equals = "true";
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Scalar& value = values[i];
    std::size_t offset = key_offsets_[i];
    if (parts_[i].layout.nullable) {
      words += fmt::format("UInt64({}), ", value.valid);
      equals += fmt::format(" && load_key<Int32>(key + {}) == Int32({})", offset++, value.valid);
    }
    words += fmt::format("to_words({}).low, ", value.or_zero());
    if (is_two_words(value.form)) words += fmt::format("to_words({}).high, ", value.or_zero());
    equals += fmt::format(" && is_equal(load_key<{}>(key + {}), {})", type_name(value.form), offset, value.or_zero());
  }
  const std::string hash = write_key_hash(writer, values, hash_mask_);
  const std::string name = writer.new_name();
  writer.line("const UInt64 {}[] = {{{}}};", name, words);
  return fmt::format("sink.find({}, {}, [&](const UInt64* key) {{ return {}; }})", hash, name, equals);
}

void GroupTable::write_sink(KernelWriter& writer, const ExprList& keys, std::size_t pass) const {
  std::vector<Scalar> values;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    writer.define(keys_[i], write_expression(writer, keys[i]));
    values.push_back(writer.column(keys_[i]));
  }
  // Whatever can fail comes before the slot is claimed.
  const std::string addends = states_.write_values(writer, pass);
  std::string slot =
      packing_ ? packing_->pack(writer, values, /*checks=*/false) : write_long_key_search(writer, values);
  if (key_words_ != 0) {
    slot = writer.let("UInt64", packing_ ? fmt::format("sink.find({})", slot) : slot);
    writer.stall_if(slot + " == kNoSlot", "kRetry");
  }
  writer.line("sink.add({}{});", slot, addends);
}

void GroupTable::plan_input(Planning& planning, const ChainList& chains, const ExprList& keys, std::size_t pass) {
  const SinkCode sink = {fmt::format("GroupSink<{}{}>", key_words_, states_.types()),
                         [&](KernelWriter& writer) { write_sink(writer, keys, pass); }};
  for (const Chain& chain : chains) {
    max_rows_ += chain.max_rows;
    planning.steps.emplace_back([table = shared_from_this(), kernel = PipelineKernel::generate(planning, chain, sink)](
                                    Run& run) { table->consume(run, *kernel); });
  }
}

// Source text for a pointer to the row's slot.
std::string GroupTable::write_slot(KernelWriter& writer) const {
  return fmt::format("({} + (first + row) * {})", writer.at_launch("const UInt64*", [this] { return view_.slots; }),
                     slot_words());
}

Scalar GroupTable::read_key(KernelWriter& writer, const std::string& slot, std::size_t key) const {
  if (packing_)
    return packing_->unpack(writer, key_words_ == 0 ? "(first + row)" : fmt::format("load_read_only({})", slot), key);
  const ColumnLayout& layout = parts_[key].layout;
  Scalar scalar = {.form = form_of(layout), .dictionary = layout.dictionary};
  std::size_t offset = 1 + key_offsets_[key];
  if (layout.nullable) scalar.valid = writer.let("bool", fmt::format("load_read_only({} + {}) != 0", slot, offset++));
  scalar.value = writer.let("auto", fmt::format("load_key<{}>({} + {})", type_name(scalar.form), slot, offset));
  return scalar;
}

void GroupTable::bind_row(KernelWriter& writer) {
  const std::string slot = write_slot(writer);
  for (std::size_t i = 0; i < keys_.size(); ++i)
    writer.define(keys_[i], [this, &writer, slot, i] { return read_key(writer, slot, i); });
  for (const Output& output : outputs_) {
    writer.define(output.column, [&writer, &output, states = fmt::format("{} + {}", slot, key_words_)] {
      return output.result.finish(writer, states);
    });
  }
}

bool GroupTable::can_sieve(ColumnId column) const { return std::ranges::count(sievable_, column) != 0; }

Chain GroupTable::read() {
  Chain chain = {.feed = shared_from_this(), .max_rows = keys_.empty() ? 1 : max_rows_};
  if (!keys_.empty()) {
    chain.sieve_tests.push_back({.passes = [this](KernelWriter& writer) {
      return fmt::format("load_read_only({} + {}) != 0", write_slot(writer), presence_word_);
    }});
  }
  for (const Output& output : outputs_) {
    if (output.result.may_stall)
      chain.stages.emplace_back([column = output.column](KernelWriter& writer) { writer.column(column); });
  }
  return chain;
}

// Running.

void GroupTable::allocate(Run& run, std::uint64_t capacity) {
  slots_ = run.allocate_zeroed<UInt64>(capacity * slot_words() + 1);
  const bool hashes_collide = hash_mask_ != ~std::uint64_t{0};
  view_ = {.slots = slots_.as<UInt64>(),
           .capacity = capacity,
           .hash_mask = hash_mask_,
           .max_probes = hashes_collide ? capacity : std::min(capacity, kMaxProbes)};
}

// Estimates of groups are poor. A small table costs next to nothing, and a large one waits until rows ask for it.
std::uint64_t GroupTable::first_capacity(Run& run) const {
  constexpr double kFewGroups = 1 << 19;
  constexpr double kManyGroups = 1 << 23;
  if (key_words_ == 0) return packing_.value().word_count();
  if (run.knobs().window_rows != 0) return std::bit_ceil(run.knobs().window_rows);
  const double groups = std::clamp(estimates_.groups, std::min(estimates_.input_rows, kFewGroups), kManyGroups);
  const std::size_t affordable = run.device().available_bytes() / 8 / (slot_words() * sizeof(UInt64));
  return std::min(slots_for(std::min(groups, static_cast<double>(max_rows_))), std::bit_floor(affordable | 1));
}

void GroupTable::grow(Run& run, std::uint64_t retried_rows) {
  const GroupTableView old_view = view_;
  const DeviceBuffer old_slots = std::move(slots_);
  const std::uint64_t enough = slots_for(static_cast<double>(view_.capacity + retried_rows));
  const std::uint64_t likely = std::max(slots_for(estimates_.groups), 8 * view_.capacity);
  const std::size_t affordable = run.device().available_bytes() / 4 * 3 / (slot_words() * sizeof(UInt64));
  allocate(run, std::max(2 * view_.capacity, std::min({enough, likely, std::bit_floor(affordable)})));
  run.launch("rehash_groups", old_view.capacity, RehashArguments{old_view, view_, static_cast<UInt32>(slot_words())});
}

// All slots are cached, in as many copies as fit; or else as many slots as fit, in few copies.
void GroupTable::attach(PipelineKernel& kernel) {
  constexpr double kFewGroups = 128;
  const auto line_bytes = [&](std::size_t copies) { return (states_.word_count() * copies + 1) * sizeof(UInt64); };
  std::size_t lines = std::bit_ceil(view_.capacity);
  std::size_t copies = 32;
  while (copies > 1 && lines > kCacheBytes / line_bytes(copies)) copies /= 2;
  if (lines > kCacheBytes / line_bytes(copies)) {
    copies = estimates_.groups <= kFewGroups ? 4 : 1;
    lines = std::bit_floor(kCacheBytes / line_bytes(copies));
  }
  view_.cache_lines = static_cast<UInt32>(lines);
  view_.cache_copies = static_cast<UInt32>(copies);
  kernel.arguments().groups = view_;
  kernel.set_shared_bytes(states_.word_count() == 0 ? 0 : lines * line_bytes(copies));
}

void GroupTable::consume(Run& run, PipelineKernel& kernel) {
  if (view_.slots == nullptr) allocate(run, first_capacity(run));
  attach(kernel);
  while (const std::optional<Piece> piece = kernel.feed().next(run)) {
    if (holds_text_) run.keep(kernel.feed().pins());
    kernel.begin_piece(run, *piece);
    kernel.settle(run, [&](std::uint64_t retried_rows) {
      grow(run, retried_rows);
      attach(kernel);
    });
  }
}

std::optional<std::uint64_t> GroupTable::open_stretch(Run& /*run*/, bool is_first) {
  return is_first ? std::optional(view_.capacity) : std::nullopt;
}

}  // namespace tiercel::gpu
