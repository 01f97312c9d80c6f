// Lends a query's threads to the finishing steps of aggregates.
#pragma once

#include "execution/query_context.h"
#include "functions/aggregate/aggregate_function.h"

namespace tiercel {

class QueryTasks final : public TaskRunner {
 public:
  explicit QueryTasks(QueryContext& context) : context_(context) {}

  std::size_t thread_count() const override { return context_.scheduler.thread_count(); }

  void run(std::size_t task_count, Scheduler::Task task) const override {
    context_.scheduler.parallel_for(task_count, [&](std::size_t index, std::size_t worker) {
      context_.check_interrupt();
      task(index, worker);
    });
  }

 private:
  QueryContext& context_;
};

}  // namespace tiercel
