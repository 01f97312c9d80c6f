// One worker's streams through a pipeline, from its source to its last stage.
#pragma once

#include "execution/pipeline.h"

namespace tiercel {

class Profiler;

class PipelineCursor {
 public:
  // With a profiler, it records each step's rows and time when it is destroyed.
  PipelineCursor(const Pipeline& pipeline, QueryContext& context, Profiler* profiler);
  ~PipelineCursor();

  void start(std::size_t morsel);
  // The morsel's next batch, or null at its end.
  const Batch* next();

 private:
  class MeasuredStream;

  void push(std::unique_ptr<BatchStream> stream, const PlanNode* node);

  QueryContext& context_;
  Profiler* profiler_;
  MorselStream* source_;
  std::vector<std::unique_ptr<BatchStream>> streams_;  // Each reads from the one before it.
  std::vector<MeasuredStream*> measured_;
  double start_seconds_ = 0;
  Batch batch_;
};

}  // namespace tiercel
