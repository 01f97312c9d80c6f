#include "execution/pipeline_cursor.h"

#include "common/system.h"
#include "execution/profiler.h"
#include "execution/progress_meter.h"

namespace tiercel {
namespace {

// A batch is pulled through one call for each stage, so a very long pipeline checks the stack on the way down.
constexpr std::size_t kStagesBetweenStackChecks = 32;

class StackCheckingStream final : public BatchStream {
 public:
  explicit StackCheckingStream(BatchStream& input) : input_(input) {}
  bool next(Batch& batch) override {
    check_stack_space();
    return input_.next(batch);
  }

 private:
  BatchStream& input_;
};

// Reports at the end of each morsel, so that workers seldom touch what they share.
class ReportingStream final : public BatchStream {
 public:
  ReportingStream(BatchStream& source, const Pipeline& pipeline) : source_(source), pipeline_(pipeline) {}
  bool next(Batch& batch) override {
    if (!source_.next(batch)) {
      pipeline_.meter->add(pipeline_.morsel_share, std::exchange(row_count_, 0));
      return false;
    }
    row_count_ += batch.row_count;
    return true;
  }

 private:
  BatchStream& source_;
  const Pipeline& pipeline_;
  std::uint64_t row_count_ = 0;
};

}  // namespace

class PipelineCursor::MeasuredStream final : public BatchStream {
 public:
  MeasuredStream(BatchStream& input, const PlanNode* node) : node(node), input_(input) {}

  bool next(Batch& batch) override {
    const ScopedTimer timer(&seconds_with_inputs);
    if (!input_.next(batch)) return false;
    row_count += batch.row_count;
    return true;
  }

  const PlanNode* node;
  std::uint64_t row_count = 0;
  double seconds_with_inputs = 0;

 private:
  BatchStream& input_;
};

PipelineCursor::PipelineCursor(const Pipeline& pipeline, QueryContext& context, Profiler* profiler)
    : context_(context), profiler_(profiler) {
  std::unique_ptr<MorselStream> source = pipeline.source.op->open();
  source_ = source.get();
  push(std::move(source), pipeline.source.node);
  if (pipeline.meter != nullptr) streams_.push_back(std::make_unique<ReportingStream>(*streams_.back(), pipeline));
  for (std::size_t i = 0; i < pipeline.stages.size(); ++i) {
    if ((i + 1) % kStagesBetweenStackChecks == 0) {
      streams_.push_back(std::make_unique<StackCheckingStream>(*streams_.back()));
    }
    push(pipeline.stages[i].op->open(*streams_.back()), pipeline.stages[i].node);
  }
}

PipelineCursor::~PipelineCursor() {
  double input_seconds = -start_seconds_;
  for (const MeasuredStream* stream : measured_) {
    profiler_->record(stream->node, stream->row_count, stream->seconds_with_inputs - input_seconds);
    input_seconds = stream->seconds_with_inputs;
  }
  while (!streams_.empty()) streams_.pop_back();
}

void PipelineCursor::push(std::unique_ptr<BatchStream> stream, const PlanNode* node) {
  streams_.push_back(std::move(stream));
  if (profiler_ == nullptr) return;
  profiler_->record(node, 0, 0);  // So that the destructor need not allocate.
  auto measured = std::make_unique<MeasuredStream>(*streams_.back(), node);
  measured_.push_back(measured.get());
  streams_.push_back(std::move(measured));
}

void PipelineCursor::start(std::size_t morsel) {
  context_.check_interrupt();
  const ScopedTimer timer(profiler_ != nullptr ? &start_seconds_ : nullptr);
  source_->start(morsel);
}

const Batch* PipelineCursor::next() {
  context_.check_interrupt();
  if (!streams_.back()->next(batch_)) return nullptr;
  TIERCEL_DEBUG_CHECK(batch_.row_count >= 1 && batch_.row_count <= kBatchRows);
  return &batch_;
}

}  // namespace tiercel
