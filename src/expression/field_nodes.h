// A field of a struct lies behind all earlier ones, so taking many of them one by one is quadratic. These nodes have
// them all unpacked once for each batch.
#pragma once

#include <memory>
#include <unordered_map>

#include "expression/node.h"

namespace tiercel {

class FieldNodes {
 public:
  // `call` computes the same as the result. It is returned as it is, unless it takes a field of a wide struct.
  NodePtr wrap(NodePtr call, const Expression& expression, Node* first_argument);
  // Whether so many fields of it are taken that they are unpacked together.
  bool takes_many_of(const Node* structs) const;

  struct Unpacked;

 private:
  std::unordered_map<const Node*, std::shared_ptr<Unpacked>> by_struct_;
};

}  // namespace tiercel
