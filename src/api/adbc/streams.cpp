#include "api/adbc/streams.h"

#include <cerrno>

namespace tiercel::adbc {
namespace {

void check(ArrowStream& stream, int status) {
  if (status == 0) return;
  const char* message = stream->get_last_error != nullptr ? stream->get_last_error(stream.get()) : nullptr;
  const Status kind = status == ECANCELED ? Status::kCancelled : status == EINVAL ? Status::kInvalidData : Status::kIo;
  throw Failure(kind, "{}", message != nullptr ? message : "the Arrow stream failed");
}

void check_usable(const ArrowStream& stream) {
  if (stream && stream->get_schema != nullptr && stream->get_next != nullptr) return;
  throw Failure(Status::kInvalidArgument, "the Arrow stream is released");
}

template <typename Node>
ArrowOwner<Node> pick_children(ArrowOwner<Node> whole, std::size_t count, std::span<const std::size_t> positions) {
  check_children(*whole, count);
  const auto picked = std::make_shared<std::pair<ArrowOwner<Node>, std::vector<Node*>>>();
  for (const std::size_t position : positions) picked->second.push_back(whole->children[position]);
  Node copy = *whole;
  copy.children = picked->second.data();
  copy.n_children = std::ssize(positions);
  picked->first = std::move(whole);
  return kept_alive(copy, picked);
}

}  // namespace

ArrowOwner<ArrowSchema> schema_of(ArrowStream& stream) {
  check_usable(stream);
  ArrowOwner<ArrowSchema> schema;
  check(stream, stream->get_schema(stream.get(), schema.get()));
  return schema;
}

ArrowOwner<ArrowArray> next_batch(ArrowStream& stream) {
  check_usable(stream);
  ArrowOwner<ArrowArray> batch;
  check(stream, stream->get_next(stream.get(), batch.get()));
  return batch;
}

ArrowStream stream_of(ArrowOwner<ArrowSchema> schema, ArrowOwner<ArrowArray> batch) {
  const auto kept_schema = std::make_shared<ArrowOwner<ArrowSchema>>(std::move(schema));
  const auto kept_batch = std::make_shared<ArrowOwner<ArrowArray>>(std::move(batch));
  return make_stream([kept_schema] { return kept_alive(**kept_schema, kept_schema); },
                     [kept_batch] { return std::move(*kept_batch); });
}

ArrowStream prepend(std::deque<ArrowOwner<ArrowArray>> batches, ArrowStream rest) {
  if (batches.empty()) return rest;
  const auto first = std::make_shared<std::deque<ArrowOwner<ArrowArray>>>(std::move(batches));
  const auto stream = std::make_shared<ArrowStream>(std::move(rest));
  return make_stream([stream] { return schema_of(*stream); },
                     [first, stream] {
                       if (first->empty()) return next_batch(*stream);
                       ArrowOwner<ArrowArray> batch = std::move(first->front());
                       first->pop_front();
                       return batch;
                     });
}

ArrowStream pick_columns(ArrowStream whole, std::vector<std::size_t> positions) {
  const auto count = static_cast<std::size_t>(schema_of(whole)->n_children);
  const auto stream = std::make_shared<ArrowStream>(std::move(whole));
  return make_stream([=] { return pick_children(schema_of(*stream), count, positions); },
                     [=] {
                       ArrowOwner<ArrowArray> batch = next_batch(*stream);
                       return batch ? pick_children(std::move(batch), count, positions) : std::move(batch);
                     });
}

}  // namespace tiercel::adbc
