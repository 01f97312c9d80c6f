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

}  // namespace

Schema schema_of(const QueryPlan& plan) {
  Schema schema;
  schema.reserve(plan.result.size());
  for (std::size_t i = 0; i < plan.result.size(); ++i) {
    schema.push_back({plan.result_names[i], plan.columns[plan.result[i]].type});
  }
  return schema;
}

Schema plan_schema() { return {{"explain_key", TypeId::kVarchar}, {"explain_value", TypeId::kVarchar}}; }

ResultColumns::ResultColumns(Schema fields) : schema(std::move(fields)) {
  type_names.reserve(schema.size());
  for (const Field& field : schema) type_names.push_back(field.type.name());
}

void release_if_large(Arena& arena) {
  constexpr std::size_t kMaxKeptBytes = 128 * 1024;
  if (arena.reserved_bytes() > kMaxKeptBytes) arena = Arena(arena.pool());
}

ReusedRows::ReusedRows(std::shared_ptr<MemoryPool> memory, std::shared_ptr<const ResultColumns> columns)
    : memory(std::move(memory)),
      columns(std::move(columns)),
      arena(*this->memory),
      batch{std::vector<Vector>(this->columns->schema.size())} {}

void Result::GiveBack::operator()(ReusedRows* rows) const noexcept {
  release_if_large(rows->arena);
  rows->is_lent_.store(false, std::memory_order_release);
}

Result count_result(const Database& database, std::optional<std::uint64_t> row_count) {
  static const ResultColumns kColumns(Schema{{"Count", TypeId::kBigInt}});
  std::vector<Value> row;
  if (row_count) row.push_back(Value::bigint(static_cast<std::int64_t>(*row_count)));
  // Without an owner, so that threads share no reference count.
  const std::shared_ptr<const ResultColumns> columns(std::shared_ptr<void>(), &kColumns);
  Result result(database.count_memory(), TIERCEL_RESULT_STATUS, columns, std::move(row));
  if (row_count) result.changed_rows_ = static_cast<std::int64_t>(*row_count);
  return result;
}

Result::Result(std::shared_ptr<MemoryPool> memory, std::unique_ptr<Execution> query)
    : memory_(std::move(memory)),
      kind_(TIERCEL_RESULT_ROWS),
      columns_(std::make_shared<ResultColumns>(schema_of(query->plan()))),
      query_(std::move(query)) {}

Result::Result(std::shared_ptr<MemoryPool> memory, tiercel_result_kind kind, Schema schema, std::vector<Value> row)
    : Result(std::move(memory), kind, std::make_shared<ResultColumns>(std::move(schema)), std::move(row)) {}

Result::Result(std::shared_ptr<MemoryPool> memory, tiercel_result_kind kind,
               std::shared_ptr<const ResultColumns> columns, std::vector<Value> row)
    : memory_(std::move(memory)), kind_(kind), columns_(std::move(columns)), known_row_(std::move(row)) {}

Result::Result(std::shared_ptr<ReusedRows> rows)
    : memory_(rows->memory), kind_(TIERCEL_RESULT_ROWS), columns_(rows->columns) {
  ReusedRows& lent = *rows;
  lent.is_lent_.store(true, std::memory_order_relaxed);
  borrowed_ = {&lent, GiveBack{std::move(rows)}};
  if (lent.batch.row_count != 0) flat_rows_ = &lent.batch;
}

const Batch* Result::take_flat_rows() { return std::exchange(flat_rows_, nullptr); }

std::unique_ptr<ResultChunk> Result::next_chunk(MakeBuilder make_builder) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    if (!query_) return take_known_rows(make_builder);
    std::unique_ptr<ResultChunk> chunk;
    query_->interrupted()->watch([&] { chunk = query_->executor().next_chunk(make_builder); });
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

std::unique_ptr<ResultChunk> Result::take_known_rows(MakeBuilder make_builder) {
  const auto chunk_of = [&](const Batch& batch) {
    const std::unique_ptr<ChunkBuilder> builder = make_builder();
    builder->append(batch);
    return builder->take();
  };
  if (const Batch* rows = take_flat_rows()) return chunk_of(*rows);
  if (known_row_.empty()) return nullptr;
  Arena arena(*memory_);
  Batch batch{.row_count = 1};
  for (const Value& value : std::exchange(known_row_, {})) {
    batch.columns.push_back(constant_vector(value, arena));
    batch.columns.back().stable = false;
  }
  return chunk_of(batch);
}

}  // namespace tiercel
