// Ownership of the structs of the Arrow C interfaces.
#pragma once

#include <utility>

#include "tiercel/arrow_abi.h"

namespace tiercel {
inline namespace v1 {

// Owns an ArrowSchema, an ArrowArray or an ArrowArrayStream, unless an importer has moved it out of get().
template <typename Node>
class ArrowOwner {
 public:
  ArrowOwner() = default;
  explicit ArrowOwner(const Node& owned) : node_(owned) {}
  ArrowOwner(ArrowOwner&& other) noexcept : node_(other.take()) {}
  ArrowOwner& operator=(ArrowOwner other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~ArrowOwner() {
    if (node_.release != nullptr) node_.release(&node_);
  }

  // Moves the struct out of `source`, which is left marked as released.
  static ArrowOwner moved_from(Node& source) noexcept {
    ArrowOwner owner(source);
    source.release = nullptr;
    return owner;
  }

  explicit operator bool() const { return node_.release != nullptr; }
  Node* get() { return &node_; }
  const Node* get() const { return &node_; }
  const Node& operator*() const { return node_; }
  const Node* operator->() const { return &node_; }
  // The caller releases it.
  Node take() noexcept { return std::exchange(node_, {}); }

 private:
  Node node_{};
};

using ArrowStream = ArrowOwner<ArrowArrayStream>;

}  // namespace v1
}  // namespace tiercel
