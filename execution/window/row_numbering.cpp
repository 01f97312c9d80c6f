// row_number() OVER (), which holds no row.
#include <algorithm>
#include <numeric>

#include "execution/window/window.h"
#include "functions/window/window_function.h"

namespace tiercel {
namespace {

class SerialSource final : public Source {
 public:
  SerialSource(Source& source, QueryContext& context) : source_(source), context_(context) {}

  std::size_t prepare() override {
    morsel_count_ = source_.prepare();
    return std::min<std::size_t>(morsel_count_, 1);
  }
  std::unique_ptr<MorselStream> open() override { return std::make_unique<Stream>(*this); }

 private:
  class Stream final : public MorselStream {
   public:
    explicit Stream(const SerialSource& owner) : owner_(owner), input_(owner.source_.open()) {}

    void start(std::size_t /*morsel*/) override { input_->start(0); }

    bool next(Batch& batch) override {
      while (morsel_ < owner_.morsel_count_) {
        if (input_->next(batch)) return true;
        owner_.context_.check_interrupt();
        if (++morsel_ < owner_.morsel_count_) input_->start(morsel_);
      }
      return false;
    }

   private:
    const SerialSource& owner_;
    std::unique_ptr<MorselStream> input_;
    std::size_t morsel_ = 0;
  };

  Source& source_;
  QueryContext& context_;
  std::size_t morsel_count_ = 0;
};

class RowNumbering final : public Stage {
 public:
  RowNumbering(const PlanNode& node, QueryContext& context) : context_(context) {
    ColumnList columns = node.inputs[0]->outputs;
    for (const WindowOutput& output : node.as<Window>()->outputs) columns.push_back(output.column);
    positions_ = positions_of(node.outputs, columns);
  }

  std::unique_ptr<BatchStream> open(BatchStream& input) override { return std::make_unique<Stream>(*this, input); }

 private:
  class Stream final : public BatchStream {
   public:
    Stream(RowNumbering& owner, BatchStream& input)
        : owner_(owner), input_(input), numbers_(owner.context_.memory.allocate(kBatchRows * sizeof(std::int64_t))) {}

    bool next(Batch& batch) override {
      if (!input_.next(rows_)) return false;
      auto* numbers = numbers_.as<std::int64_t>();
      std::iota(numbers, numbers + rows_.row_count, owner_.row_count_ + 1);
      owner_.row_count_ += static_cast<std::int64_t>(rows_.row_count);
      batch.row_count = rows_.row_count;
      batch.columns.clear();
      for (const std::size_t position : owner_.positions_) {
        batch.columns.push_back(position < rows_.columns.size() ? rows_.columns[position] : flat_vector(numbers));
      }
      return true;
    }

   private:
    RowNumbering& owner_;
    BatchStream& input_;
    Buffer numbers_;
    Batch rows_;
  };

  QueryContext& context_;
  std::vector<std::size_t> positions_;
  std::int64_t row_count_ = 0;  // One stream runs at a time.
};

}  // namespace

bool can_stream(const Window& window, const QueryContext& context) {
  const auto numbers_rows = [](const WindowOutput& output) {
    const WindowCall& call = output.call;
    return call.function && call.function->kind == WindowKind::kRowNumber && call.argument_order.empty();
  };
  return window.partition.empty() && window.order.empty() && std::ranges::all_of(window.outputs, numbers_rows) &&
         context.optimizations.enabled("streaming_row_number");
}

std::unique_ptr<Stage> make_row_numbering(const PlanNode& node, QueryContext& context) {
  return std::make_unique<RowNumbering>(node, context);
}

std::unique_ptr<Source> make_serial_source(Source& source, QueryContext& context) {
  return std::make_unique<SerialSource>(source, context);
}

}  // namespace tiercel
