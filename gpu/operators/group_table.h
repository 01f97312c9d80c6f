// The table of a grouping. Chains end in it, and afterwards it feeds the next one with its groups.
#pragma once

#include "gpu/codegen/keys.h"
#include "gpu/operators/group_states.h"
#include "gpu/operators/rows_feed.h"

namespace tiercel::gpu {

struct GroupEstimates {
  double input_rows = 0;
  double groups = 0;
};

class GroupTable final : public FlatFeed, public std::enable_shared_from_this<GroupTable> {
 public:
  struct Output {
    ColumnId column;
    GroupStates::Result result;
  };

  GroupTable(Planning& planning, ColumnList keys, GroupStates states, std::vector<Output> outputs,
             GroupEstimates estimates);

  // Plans the steps that add the chains' rows in a pass. There is an expression for each key.
  void plan_input(Planning& planning, const ChainList& chains, const ExprList& keys, std::size_t pass);
  // The chain of its groups.
  Chain read();

  void bind_row(KernelWriter& writer) override;
  bool can_sieve(ColumnId column) const override;

 private:
  std::size_t slot_words() const { return key_words_ + states_.word_count(); }
  void choose_layout(const Planning& planning);

  void write_sink(KernelWriter& writer, const ExprList& keys, std::size_t pass) const;
  std::string write_long_key_search(KernelWriter& writer, std::span<const Scalar> values) const;
  Scalar read_key(KernelWriter& writer, const std::string& slot, std::size_t key) const;
  std::string write_slot(KernelWriter& writer) const;

  void consume(Run& run, PipelineKernel& kernel);
  void allocate(Run& run, std::uint64_t capacity);
  std::uint64_t first_capacity(Run& run) const;
  void grow(Run& run, std::uint64_t retried_rows);
  void attach(PipelineKernel& kernel);
  std::optional<std::uint64_t> open_stretch(Run& run, bool is_first) override;

  ColumnList keys_;
  std::vector<KeyPart> parts_;
  GroupStates states_;
  std::vector<Output> outputs_;
  ColumnList sievable_;
  GroupEstimates estimates_;
  std::uint64_t hash_mask_;
  Int128 max_rows_ = 0;
  bool holds_text_ = false;

  std::optional<KeyPacking> packing_;
  std::size_t key_words_ = 0;             // With the tag. 0 if the table is direct.
  std::vector<std::size_t> key_offsets_;  // Unless they are packed: after the tag, where each key's words start.
  std::size_t presence_word_ = 0;         // It is zero only in an empty slot.

  DeviceBuffer slots_;
  GroupTableView view_{};
};

}  // namespace tiercel::gpu
