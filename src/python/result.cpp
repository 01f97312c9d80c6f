#include "python/result.h"

#include <algorithm>
#include <limits>

#include "python/signal_watch.h"

namespace tiercel::python {

class Result::Position {
 public:
  Position(ConnectionHandle connection, ArrowArrayStream& stream) : connection_(std::move(connection)) {
    std::swap<ArrowArrayStream>(stream_, stream);
  }
  ~Position() {
    const WithoutGil unlocked;
    stream_.reset();
  }

  tiercel_connection* connection() const { return connection_.get(); }

  const std::shared_ptr<const Columns>& columns() {
    const std::scoped_lock lock(turn_);
    if (columns_) return columns_;
    auto columns = std::make_shared<Columns>();
    check(stream_, stream_.get_schema(&stream_, &columns->schema));
    for (std::int64_t i = 0; i < columns->schema.n_children; ++i) {
      columns->names.emplace_back(columns->schema.children[i]->name);
      columns->types.emplace_back(tiercel_stream_type_name(&stream_, i));
    }
    return columns_ = std::move(columns);
  }

  // Up to `limit` rows, and none only at the end. `before_waiting` is called if the engine must be asked.
  template <typename BeforeWaiting>
  Slice next(std::int64_t limit, BeforeWaiting before_waiting) {
    const std::scoped_lock lock(turn_);
    while (unread_.row_count == 0 && !has_ended_) {
      before_waiting();
      const WithoutGil unlocked;
      unread_ = {};
      auto batch = std::make_shared<Owned<ArrowArray>>();
      check(stream_, stream_.get_next(&stream_, batch.get()));
      has_ended_ = batch->release == nullptr;
      if (!has_ended_) unread_ = {batch, 0, batch->length};
    }
    const Slice slice{unread_.batch, unread_.first_row, std::min(limit, unread_.row_count)};
    unread_.first_row += slice.row_count;
    unread_.row_count -= slice.row_count;
    return slice;
  }

 private:
  const ConnectionHandle connection_;
  Turn turn_;  // Guards the rest.
  Owned<ArrowArrayStream> stream_;
  std::shared_ptr<const Columns> columns_;
  Slice unread_;
  bool has_ended_ = false;
};

// A consumer may call it on any thread, with or without the GIL.
class Result::Reader {
 public:
  Reader(std::shared_ptr<Position> position, std::int64_t batch_rows)
      : position_(std::move(position)), batch_rows_(batch_rows) {}

  void get_schema(ArrowSchema& out) const { share_schema(position_->columns(), out); }

  void get_next(ArrowArray& out) const {
    std::optional<nb::gil_scoped_acquire> locked;
    if (is_main_thread() && !is_exiting()) locked.emplace();
    const SignalWatch watch(position_->connection());
    if (const Slice slice = position_->next(batch_rows_, [] {}); slice.row_count != 0) slice.share_into(out);
  }

 private:
  std::shared_ptr<Position> position_;
  std::int64_t batch_rows_;
};

Result::Result(ConnectionHandle connection, ArrowArrayStream& stream)
    : is_status_(tiercel_stream_kind(&stream) == TIERCEL_RESULT_STATUS),
      changed_rows_(tiercel_stream_changed_rows(&stream)),
      position_(std::make_shared<Position>(std::move(connection), stream)) {}

const Columns& Result::columns() const { return *position_->columns(); }

template <typename Consume>
void Result::take(std::int64_t limit, Consume consume) {
  std::optional<SignalWatch> watch;
  const auto start_watching = [&] {
    if (!watch) watch.emplace(position_->connection());
  };
  for (std::int64_t wanted = limit < 0 ? std::numeric_limits<std::int64_t>::max() : limit; wanted != 0;) {
    Slice slice = position_->next(wanted, start_watching);
    if (slice.row_count == 0) return;
    wanted -= slice.row_count;
    consume(std::move(slice));
  }
}

nb::list Result::rows(std::int64_t limit) {
  if (!makers_) {
    // Making them may import a module, and so let another thread get here first.
    std::vector<ValueMaker> makers = value_makers(columns().schema, columns().types);
    if (!makers_) makers_ = std::move(makers);
  }
  nb::list rows;
  take(limit, [&](const Slice& slice) {
    append_rows(*makers_, slice, rows);
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
  return rows;
}

Table Result::table(std::int64_t limit) {
  std::vector<Slice> slices;
  take(limit, [&](Slice slice) { slices.push_back(std::move(slice)); });
  return {position_->columns(), std::move(slices)};
}

nb::object Result::stream(std::int64_t batch_rows) const {
  if (batch_rows < 1) throw nb::value_error("a batch must have at least one row");
  Owned<ArrowArrayStream> stream;
  export_stream(std::make_unique<Reader>(position_, batch_rows), stream);
  return to_capsule(stream);
}

}  // namespace tiercel::python
