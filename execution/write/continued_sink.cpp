#include "execution/write/continued_sink.h"

namespace tiercel {

class ContinuedSink::Local final : public LocalSink {
 public:
  explicit Local(ContinuedSink& sink) : sink_(sink), target_(sink.target_.open_local()) {}

  void begin_morsel(std::size_t sequence) override {
    ++sink_.morsel_count_;
    target_->begin_morsel(sink_.earlier_morsel_count_ + sequence);
  }

  void consume(const Batch& batch) override {
    passing_ = batch;
    for (Vector& column : passing_.columns) column.stable = false;
    target_->consume(passing_);
  }

  void end_morsel() override { target_->end_morsel(); }
  void close() override { target_->close(); }

 private:
  ContinuedSink& sink_;
  std::unique_ptr<LocalSink> target_;
  Batch passing_;
};

std::unique_ptr<LocalSink> ContinuedSink::open_local() { return std::make_unique<Local>(*this); }

}  // namespace tiercel
