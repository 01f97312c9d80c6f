// Arrow streams that the driver makes out of others.
#pragma once

#include <deque>

#include "api/adbc/failure.h"

namespace tiercel::adbc {

using detail::kept_alive;
using detail::make_stream;

// Both throw what the stream reports. The batch is empty at the end.
ArrowOwner<ArrowSchema> schema_of(ArrowStream& stream);
ArrowOwner<ArrowArray> next_batch(ArrowStream& stream);

// `batch` may be empty.
ArrowStream stream_of(ArrowOwner<ArrowSchema> schema, ArrowOwner<ArrowArray> batch);
// The batches, and then those of the stream.
ArrowStream prepend(std::deque<ArrowOwner<ArrowArray>> batches, ArrowStream rest);
// Column i is column positions[i] of the stream, and none is taken twice.
ArrowStream pick_columns(ArrowStream stream, std::vector<std::size_t> positions);

// Throws unless it is there, with so many children, which are there too.
template <typename Node>
void check_children(const Node& node, std::size_t count) {
  bool is_sound = node.release != nullptr && std::cmp_equal(node.n_children, count);
  for (std::size_t i = 0; is_sound && i < count; ++i)
    is_sound = node.children != nullptr && node.children[i] != nullptr;
  if (is_sound) return;
  throw Failure(Status::kInvalidArgument, "expected Arrow data with {} columns, but it has {} or is malformed", count,
                node.n_children);
}

}  // namespace tiercel::adbc
