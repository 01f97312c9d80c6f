// Makes Arrow schemas, record batches and streams out of parts that C++ owns.
#pragma once

#include <cerrno>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "tiercel/arrow_owner.hpp"

namespace tiercel {
inline namespace v1 {
namespace detail {

// A copy of a schema or an array that keeps `owner` alive, and with it whatever the copy points to.
template <typename Node>
ArrowOwner<Node> kept_alive(Node copy, std::shared_ptr<const void> owner) {
  copy.private_data = new std::shared_ptr<const void>(std::move(owner));
  copy.release = [](Node* node) {
    delete static_cast<std::shared_ptr<const void>*>(node->private_data);
    node->release = nullptr;
  };
  return ArrowOwner<Node>(copy);
}

template <typename Node>
ArrowOwner<Node> with_children(Node parent, std::vector<ArrowOwner<Node>> children) {
  const auto kept = std::make_shared<std::pair<std::vector<ArrowOwner<Node>>, std::vector<Node*>>>();
  kept->first = std::move(children);
  for (ArrowOwner<Node>& child : kept->first) kept->second.push_back(child.get());
  parent.n_children = static_cast<std::int64_t>(kept->second.size());
  parent.children = kept->second.data();
  return kept_alive(parent, kept);
}

// `format` is static.
inline ArrowOwner<ArrowSchema> field_schema(const char* format, std::string name) {
  const auto kept = std::make_shared<std::string>(std::move(name));
  return kept_alive(ArrowSchema{format, kept->c_str(), nullptr, ARROW_FLAG_NULLABLE, 0, {}, {}, {}, {}}, kept);
}

inline ArrowOwner<ArrowSchema> record_schema(std::vector<ArrowOwner<ArrowSchema>> fields) {
  return with_children(ArrowSchema{"+s", "", nullptr, 0, 0, {}, {}, {}, {}}, std::move(fields));
}

inline ArrowOwner<ArrowArray> record_batch(std::vector<ArrowOwner<ArrowArray>> columns, std::size_t row_count) {
  static const void* no_validity[1] = {};
  return with_children(ArrowArray{static_cast<std::int64_t>(row_count), 0, 0, 1, 0, no_validity, {}, {}, {}, {}},
                       std::move(columns));
}

template <typename Schema, typename Next>
struct MadeStream {
  static MadeStream& of(ArrowArrayStream* stream) { return *static_cast<MadeStream*>(stream->private_data); }

  int fill(auto* out, auto& make) noexcept {
    try {
      *out = make().take();
      return 0;
    } catch (...) {
      failure = std::current_exception();
      return EINVAL;
    }
  }

  const char* last_error() const noexcept {
    try {
      if (failure) std::rethrow_exception(failure);
      return nullptr;
    } catch (const std::exception& exception) {
      return exception.what();
    } catch (...) {
      return "an exception of unknown type";
    }
  }

  Schema schema;
  Next next;
  std::exception_ptr failure;
};

// Both give an ArrowOwner, and `next` an empty one at the end. What they throw comes through the stream.
template <typename Schema, typename Next>
ArrowStream make_stream(Schema schema, Next next) {
  using Made = MadeStream<Schema, Next>;
  using Self = ArrowArrayStream*;
  return ArrowStream(
      ArrowArrayStream{[](Self self, ArrowSchema* out) { return Made::of(self).fill(out, Made::of(self).schema); },
                       [](Self self, ArrowArray* out) { return Made::of(self).fill(out, Made::of(self).next); },
                       [](Self self) { return Made::of(self).last_error(); },
                       [](Self self) {
                         delete &Made::of(self);
                         self->release = nullptr;
                       },
                       new Made{std::move(schema), std::move(next), {}}});
}

}  // namespace detail
}  // namespace v1
}  // namespace tiercel
