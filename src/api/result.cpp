#include "api/result.h"

#include "types/vector_ops.h"

namespace tiercel {
namespace {

class DiscardingBuilder final : public ChunkBuilder {
 public:
  void append(const Batch& /*batch*/) override {}
  std::size_t size_bytes() const override { return 0; }
  std::unique_ptr<ResultChunk> take() override { return std::make_unique<ResultChunk>(); }
};

Schema schema_of(const QueryPlan& plan) {
  Schema schema;
  schema.reserve(plan.result.size());
  for (std::size_t i = 0; i < plan.result.size(); ++i) {
    schema.push_back({plan.result_names[i], plan.columns[plan.result[i]].type});
  }
  return schema;
}

}  // namespace

Result::Result(std::shared_ptr<MemoryPool> memory, std::unique_ptr<Execution> query)
    : memory_(std::move(memory)),
      kind_(TIERCEL_RESULT_ROWS),
      schema_(schema_of(query->plan())),
      query_(std::move(query)) {}

Result::Result(std::shared_ptr<MemoryPool> memory, tiercel_result_kind kind, Schema schema, std::vector<Value> row)
    : memory_(std::move(memory)), kind_(kind), schema_(std::move(schema)), known_row_(std::move(row)) {}

std::unique_ptr<ResultChunk> Result::next_chunk(MakeBuilder make_builder) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    if (!query_) return take_known_row(make_builder);
    std::unique_ptr<ResultChunk> chunk = query_->executor().next_chunk(make_builder);
    if (!chunk) query_.reset();
    return chunk;
  } catch (...) {
    failure_ = std::current_exception();
    query_.reset();
    throw;
  }
}

void Result::drain() {
  while (query_) next_chunk([] { return std::make_unique<DiscardingBuilder>(); });
}

std::unique_ptr<ResultChunk> Result::take_known_row(MakeBuilder make_builder) {
  if (known_row_.empty()) return nullptr;
  Arena arena(*memory_);
  Batch batch{.row_count = 1};
  for (const Value& value : known_row_) {
    batch.columns.push_back(constant_vector(value, arena));
    batch.columns.back().stable = false;
  }
  const std::unique_ptr<ChunkBuilder> builder = make_builder();
  builder->append(batch);
  known_row_.clear();
  return builder->take();
}

}  // namespace tiercel
