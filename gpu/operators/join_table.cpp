#include "gpu/operators/join_table.h"

#include <algorithm>

#include "gpu/codegen/expressions.h"
#include "gpu/operators/key_set.h"
#include "optimizer/support/expressions.h"

namespace tiercel::gpu {
namespace {

std::string write_word(KernelWriter& writer, const JoinTable& table, ExprPtr JoinKey::* side) {
  std::vector<Scalar> values;
  for (const JoinKey& key : table.keys) values.push_back(write_expression(writer, key.*side));
  if (table.packing) return table.packing->pack(writer, values, /*checks=*/true);

  std::string can_match = "true";
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (table.hashes_text[i]) values[i] = writer.convert(values[i], Form::kText);
    if (!table.keys[i].nulls_equal) can_match = both(can_match, values[i].valid);
  }
  return writer.let("UInt64",
                    fmt::format("{} ? {} : kNoKey", can_match, write_key_hash(writer, values, table.hash_mask)));
}

// Decides between packing and hashing.
void plan_words(JoinTable& table, const ColumnTable& columns) {
  std::vector<KeyPart> parts;
  for (const JoinKey& key : table.keys) {
    const ValueFacts facts = derive_facts(*key.right, columns);
    KeyPart& part = parts.emplace_back(KeyPart::of(key.right->type, facts));
    part.layout.nullable &= key.nulls_equal;
    table.hashes_text.push_back(facts.dictionary != derive_facts(*key.left, columns).dictionary);
    if (table.hashes_text.back()) part.layout.lane = Lane::kString;
  }
  table.packing = KeyPacking::plan(parts);
  if (table.packing) return;
  for (const JoinKey& key : table.keys) {
    table.conditions.push_back(
        make_compare(key.nulls_equal ? Comparison::kNotDistinct : Comparison::kEqual, key.left, key.right));
  }
}

// Those of `built` that the join or its parent reads.
ColumnList payload_of(const JoinTable& table, const PlanNode& node, const ColumnList& built) {
  ColumnSet used(node.outputs);
  for (const auto& [output, input] : node.as<Join>()->extensions) {
    if (used.contains(output)) used.insert(input);
  }
  for (const ExprPtr& condition : table.conditions) used.insert_all(ColumnSet(columns_of(condition)));
  if (table.mark_condition) used.insert_all(ColumnSet(columns_of(table.mark_condition)));
  ColumnList payload = built;
  std::erase_if(payload, [&](ColumnId column) { return !used.contains(column); });
  return payload;
}

// The columns that the build side writes: its payload, and then words.
class BuildOutput {
 public:
  BuildOutput(Planning& planning, ChainList chains, ColumnList payload)
      : planning_(planning), chains_(std::move(chains)), columns_(std::move(payload)) {}

  // Returns its position. What it reads has been evaluated, if that can fail.
  std::size_t add_word(std::function<std::string(KernelWriter&)> write) {
    const ColumnId column = columns_.emplace_back(planning_.add_word_column());
    add_stage(chains_, [column, write = std::move(write)](KernelWriter& writer) {
      writer.define(column, [&writer, write] { return Scalar{Form::kInt64, cast_to(Form::kInt64, write(writer))}; });
    });
    return columns_.size() - 1;
  }

  std::shared_ptr<RowOutput> generate() { return std::make_shared<RowOutput>(planning_, chains_, columns_); }

 private:
  Planning& planning_;
  ChainList chains_;
  ColumnList columns_;
};

struct PlannedKeySet {
  std::shared_ptr<KeySet> set;
  std::size_t word_position;
};

std::vector<PlannedKeySet> plan_key_sets(Planning& planning, const JoinTable& table, double estimated_rows,
                                         BuildOutput& output, std::size_t join_word_position) {
  std::vector<PlannedKeySet> sets;
  for (const JoinKey& key : table.keys) {
    if (!key.filter || !key.right->type.is_integral()) continue;
    KeyPart part = KeyPart::of(key.right->type, derive_facts(*key.right, planning.columns));
    part.layout.nullable = false;
    const std::optional<KeyPacking> packing = KeyPacking::plan({&part, 1});
    if (!packing || part.layout.lane == Lane::kInt128) continue;
    const auto write = [packing, value = key.right](KernelWriter& writer) {
      const Scalar scalar = write_expression(writer, value);
      return packing->pack(writer, {&scalar, 1}, /*checks=*/true);
    };
    sets.push_back({std::make_shared<KeySet>(part.range, estimated_rows),
                    table.keys.size() == 1 ? join_word_position : output.add_word(write)});
    planning.key_sets[*key.filter] = sets.back().set;
  }
  return sets;
}

}  // namespace

std::string JoinTable::write_probe_word(KernelWriter& writer) const {
  return write_word(writer, *this, &JoinKey::left);
}

std::shared_ptr<const JoinTable> JoinTable::plan(Planning& planning, const PlanNode& node, ChainList chains,
                                                 bool expands) {
  const JoinSpec spec(node, planning.columns);
  const auto table = std::make_shared<JoinTable>(JoinTable{.kind = spec.kind,
                                                           .keys = spec.keys,
                                                           .hash_mask = planning.knobs.hash_mask,
                                                           .mark_condition = spec.mark_condition,
                                                           .null_aware = spec.null_aware});
  ColumnList built = node.inputs[1]->outputs;
  for (JoinKey& key : table->keys) {
    if (is_column(key.right)) continue;
    built.push_back(planning.add_column_like(key.right));
    planning.add_assignment(chains, {built.back(), std::exchange(key.right, planning.columns.reference(built.back()))});
  }
  plan_words(*table, planning.columns);
  if (spec.condition) append_conjuncts(spec.condition, table->conditions);
  table->columns = payload_of(*table, node, built);
  for (const Chain& chain : chains) table->max_rows += chain.max_rows;

  IndexNeeds needs = {
      .lists_rows = expands || !table->columns.empty() || spec.kind == JoinKind::kSingle || spec.yields_build_rows(),
      .marks_matches = spec.yields_build_rows()};
  if (table->packing && planning.optimizations.enabled("gpu_dense_keys"))
    needs.word_count = table->packing->word_count();

  BuildOutput output(planning, std::move(chains), table->columns);
  const std::size_t word =
      output.add_word([&](KernelWriter& writer) { return write_word(writer, *table, &JoinKey::right); });
  const std::vector<PlannedKeySet> sets = plan_key_sets(planning, *table, node.inputs[1]->estimated_rows, output, word);
  planning.steps.emplace_back([table, needs, word, sets, input = output.generate()](Run& run) {
    DeviceRows& rows = *table->rows = input->collect(run);
    const auto words = [&](std::size_t position) { return rows.columns[position].values.as<UInt64>(); };
    for (const auto& [set, position] : sets) set->collect(run, words(position), rows.count);
    table->index.build(run, words(word), rows.count, needs);
    rows.columns.resize(table->columns.size());
  });
  return table;
}

}  // namespace tiercel::gpu
