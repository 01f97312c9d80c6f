#include "expression/field_nodes.h"

#include "types/nested.h"

namespace tiercel {

struct FieldNodes::Unpacked {
  Node* structs = nullptr;
  Type type;
  std::size_t taken_count = 0;
  std::uint64_t frame_id = 0;
  std::vector<Vector> fields;  // Of that frame.
};

namespace {

// Fewer are cheaper one by one, since only they are decoded.
constexpr std::size_t kManyFields = 16;

class FieldNode final : public Node {
 public:
  FieldNode(NodePtr call, std::shared_ptr<FieldNodes::Unpacked> unpacked, std::size_t field)
      : call_(std::move(call)), unpacked_(std::move(unpacked)), field_(field) {}

 private:
  Vector compute(const Frame& frame, const std::uint64_t* live) override {
    FieldNodes::Unpacked& all = *unpacked_;
    if (live != nullptr || frame.has_one_column || all.taken_count < kManyFields) return call_->evaluate(frame, live);
    if (all.frame_id != frame.id) {
      all.fields = unpack_fields(all.structs->evaluate(frame, nullptr), all.type, frame.row_count, frame.arena);
      all.frame_id = frame.id;
    }
    return all.fields[field_];
  }

  NodePtr call_;
  std::shared_ptr<FieldNodes::Unpacked> unpacked_;
  std::size_t field_;
};

std::optional<std::size_t> taken_field(const Expression& call) {
  if (call.kind != ExpressionKind::kCall || !function_name(call).starts_with("struct_extract")) return std::nullopt;
  const Type& type = call.arguments[0]->type;
  const Expression& key = *call.arguments[1];
  if (type != TypeId::kStruct || type.fields().size() < kManyFields) return std::nullopt;
  if (key.kind != ExpressionKind::kConstant || key.value.is_null()) return std::nullopt;
  if (key.type == TypeId::kVarchar) return type.find_field(key.value.as_string());
  return static_cast<std::size_t>(key.value.as_integral() - 1);
}

}  // namespace

bool FieldNodes::takes_many_of(const Node* structs) const {
  const auto found = by_struct_.find(structs);
  return found != by_struct_.end() && found->second->taken_count >= kManyFields;
}

NodePtr FieldNodes::wrap(NodePtr call, const Expression& expression, Node* first_argument) {
  const std::optional<std::size_t> field = taken_field(expression);
  if (!field) return call;
  std::shared_ptr<Unpacked>& unpacked = by_struct_[first_argument];
  if (!unpacked) unpacked = std::make_shared<Unpacked>(Unpacked{first_argument, expression.arguments[0]->type});
  ++unpacked->taken_count;
  return std::make_unique<FieldNode>(std::move(call), unpacked, *field);
}

}  // namespace tiercel
