// The types that are made of other types, or of labels.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "common/ascii.h"
#include "common/error.h"
#include "types/type.h"

namespace tiercel {

struct Type::Details {
  Schema fields;
  std::unordered_map<std::string, std::size_t> positions;  // Of labels, or of field names in lower case.
  std::vector<std::string> labels;
  std::size_t array_size = 0;
  std::size_t depth = 0;
  std::size_t part_count = 1;  // Types share their parts, so this can grow faster than the text that makes them.
  std::optional<std::size_t> packed_bytes;
};

namespace {

constexpr std::size_t kMaxTypeParts = 1'000'000;
constexpr std::size_t kMaxUnionMembers = 255;

std::optional<std::size_t> packed_struct_bytes(const Schema& fields) {
  std::size_t total = 1;
  for (const Field& field : fields) {
    const std::optional<std::size_t> bytes = field.type.packed_bytes();
    if (!bytes) return std::nullopt;
    total += *bytes;
  }
  return total;
}

}  // namespace

Type Type::nested(TypeId id, Schema fields, std::size_t array_size) {
  auto details = std::make_shared<Details>();
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Field& field = fields[i];
    if (!field.name.empty() && !details->positions.emplace(ascii_lower(field.name), i).second) {
      throw Error(ErrorCode::kAlreadyExists, "duplicate field name \"{}\"", field.name);
    }
    if (field.type.details_) details->depth = std::max(details->depth, field.type.details_->depth);
    details->part_count += field.type.details_ ? field.type.details_->part_count : 1;
  }
  if (++details->depth > kMaxTypeDepth) {
    throw Error(ErrorCode::kLimitExceeded, "a type is nested more than {} deep", kMaxTypeDepth);
  }
  if (details->part_count > kMaxTypeParts) {
    throw Error(ErrorCode::kLimitExceeded, "a type has more than {} fields", kMaxTypeParts);
  }
  Type type(id);
  if (type.has_fields()) details->packed_bytes = packed_struct_bytes(fields);
  details->fields = std::move(fields);
  details->array_size = array_size;
  type.details_ = std::move(details);
  return type;
}

Type Type::list(Type element) { return nested(TypeId::kList, {{"", std::move(element)}}); }

Type Type::array(Type element, std::size_t size) {
  if (size < 1 || size > kMaxArraySize) {
    throw Error(ErrorCode::kInvalidArgument, "the size of an array must be from 1 to {}", kMaxArraySize);
  }
  return nested(TypeId::kArray, {{"", std::move(element)}}, size);
}

Type Type::map(Type key, Type value) {
  return nested(TypeId::kMap, {{"", structure({{"key", std::move(key)}, {"value", std::move(value)}})}});
}

Type Type::structure(Schema fields) { return nested(TypeId::kStruct, std::move(fields)); }

Type Type::tagged_union(Schema members) {
  if (members.empty() || members.size() > kMaxUnionMembers) {
    throw Error(ErrorCode::kInvalidArgument, "a UNION must have from 1 to {} members", kMaxUnionMembers);
  }
  members.insert(members.begin(), {"", TypeId::kUTinyInt});
  return nested(TypeId::kUnion, std::move(members));
}

Type Type::enumeration(std::vector<std::string> labels) {
  auto details = std::make_shared<Details>();
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (!details->positions.emplace(labels[i], i).second) {
      throw Error(ErrorCode::kInvalidArgument, "the ENUM has the duplicate value '{}'", labels[i]);
    }
  }
  details->labels = std::move(labels);
  Type type(TypeId::kEnum);
  type.details_ = std::move(details);
  return type;
}

Type Type::collated_text(Collation collation) {
  Type type(TypeId::kVarchar);
  type.collation_ = collation;
  return type;
}

bool Type::is_tuple() const { return id_ == TypeId::kStruct && !fields().empty() && fields().front().name.empty(); }

const Type& Type::element() const {
  TIERCEL_CHECK(has_elements() && details_);
  return details_->fields.front().type;
}

std::size_t Type::array_size() const { return details_ ? details_->array_size : 0; }

const Schema& Type::fields() const {
  static const Schema kNone;
  return details_ ? details_->fields : kNone;
}

std::optional<std::size_t> Type::find_field(std::string_view name) const { return find_label(ascii_lower(name)); }

Type Type::with_field_types(std::vector<Type> types) const {
  Schema changed = fields();
  TIERCEL_CHECK(types.size() == changed.size());
  for (std::size_t i = 0; i < types.size(); ++i) changed[i].type = std::move(types[i]);
  return nested(id_, std::move(changed), array_size());
}

const std::vector<std::string>& Type::labels() const {
  static const std::vector<std::string> kNone;
  return details_ ? details_->labels : kNone;
}

std::optional<std::size_t> Type::find_label(std::string_view label) const {
  if (!details_) return std::nullopt;
  const auto found = details_->positions.find(std::string(label));
  return found == details_->positions.end() ? std::nullopt : std::optional(found->second);
}

bool Type::contains(bool (*test)(const Type&)) const {
  return test(*this) || std::ranges::any_of(fields(), [&](const Field& field) { return field.type.contains(test); });
}

std::optional<std::size_t> Type::packed_bytes() const {
  constexpr std::size_t kIntervalBytes = 24;
  if (is_string()) return details_ ? details_->packed_bytes : std::nullopt;
  return 1 + (id_ == TypeId::kInterval ? kIntervalBytes : lane_bytes(full_lane()));
}

bool Type::has_details_of(const Type& other) const {
  const auto same_field = [](const Field& a, const Field& b) { return a.name == b.name && a.type == b.type; };
  return details_ && other.details_ && array_size() == other.array_size() && labels() == other.labels() &&
         std::ranges::equal(fields(), other.fields(), same_field);
}

}  // namespace tiercel
