#include "execution/project.h"

#include <unordered_map>

#include "execution/projector.h"

namespace tiercel {
namespace {

class ProjectionStream final : public BatchStream {
 public:
  ProjectionStream(BatchStream& input, Projector projector, MemoryPool& memory)
      : input_(input), projector_(std::move(projector)), arena_(memory) {}

  bool next(Batch& batch) override {
    if (!input_.next(input_batch_)) return false;
    arena_.reset();
    projector_.project(input_batch_, batch, arena_);
    return true;
  }

 private:
  BatchStream& input_;
  Projector projector_;
  Arena arena_;
  Batch input_batch_;
};

class Projection final : public Stage {
 public:
  Projection(ExprList expressions, ColumnList input, QueryContext& context)
      : expressions_(std::move(expressions)), input_(std::move(input)), context_(context) {}

  std::unique_ptr<BatchStream> open(BatchStream& input) override {
    return std::make_unique<ProjectionStream>(input, Projector(expressions_, input_, context_), context_.memory);
  }

 private:
  ExprList expressions_;
  ColumnList input_;
  QueryContext& context_;
};

}  // namespace

std::unique_ptr<Stage> make_projection(ExprList expressions, ColumnList input, QueryContext& context) {
  return std::make_unique<Projection>(std::move(expressions), std::move(input), context);
}

std::unique_ptr<Stage> make_projection(const PlanNode& node, QueryContext& context) {
  std::unordered_map<ColumnId, ExprPtr> definitions;
  for (const Assignment& assignment : node.as<Project>()->assignments) {
    definitions.emplace(assignment.column, assignment.expression);
  }
  ExprList expressions;
  for (const ColumnId column : node.outputs) {
    const auto definition = definitions.find(column);
    expressions.push_back(definition != definitions.end() ? definition->second : context.columns.reference(column));
  }
  return make_projection(std::move(expressions), node.inputs[0]->outputs, context);
}

std::unique_ptr<Stage> make_column_selection(const ColumnList& wanted, const ColumnList& input, QueryContext& context) {
  ExprList expressions;
  for (const ColumnId column : wanted) expressions.push_back(context.columns.reference(column));
  return make_projection(std::move(expressions), input, context);
}

}  // namespace tiercel
