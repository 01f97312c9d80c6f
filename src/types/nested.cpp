#include "types/nested.h"

#include "common/error.h"
#include "types/packed_item.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

StringRef packed_value(const char* bytes, std::size_t size) {
  if (size > kMaxStringBytes) throw Error(ErrorCode::kLimitExceeded, "a nested value must be under 2 GiB");
  return {bytes, size};
}

// Each row's bytes, and none for a NULL.
std::span<std::string_view> row_bytes(Vector values, std::size_t row_count, Arena& arena) {
  const Vector flat = flatten(values, row_count, arena);
  auto* rows = arena.allocate<std::string_view>(row_count);
  for (std::size_t row = 0; row < row_count; ++row) {
    rows[row] = flat.is_valid(row) ? flat.values<StringRef>()[row].view() : std::string_view();
  }
  return {rows, row_count};
}

// for_each_item(visit) calls visit(item) `count` times.
template <typename ForEachItem>
Vector decode(const Type& type, std::size_t count, Arena& arena, ForEachItem for_each_item) {
  return dispatch_lane(type.full_lane(), [&]<typename T>(T) {
    T* values = arena.allocate<T>(count);
    std::uint64_t* validity = nullptr;
    std::size_t next = 0;
    std::string scratch;
    for_each_item([&](std::string_view item) {
      if (packed::is_null(item)) [[unlikely]] {
        if (validity == nullptr) fill_mask(validity = arena.allocate<std::uint64_t>(mask_words(count)), count);
        clear_bit(validity, next);
        values[next] = T{};
      } else if constexpr (std::is_same_v<T, StringRef>) {
        const std::string_view value = packed::read_string_item(type, item, scratch);
        values[next] = value.data() == scratch.data() ? copy_string(value, arena) : StringRef(value);
      } else {
        values[next] = packed::read_fixed<T>(item.data() + 1);
      }
      ++next;
    });
    return flat_vector(values, validity);
  });
}

// Takes the next item off each row that has one.
std::span<const std::string_view> take_items(std::span<std::string_view> rows, const Type& type,
                                             std::string_view* items) {
  const std::size_t stride = type.packed_bytes().value_or(0);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::string_view& rest = rows[row];
    const bool is_known = rest.empty() || (stride != 0 && stride <= rest.size());
    items[row] = rest.substr(0, is_known ? stride : packed::item_bytes(type, rest));
    rest.remove_prefix(items[row].size());
  }
  return {items, rows.size()};
}

PackedItems pack_string_items(Vector flat, const Type& type, std::size_t row_count, Arena& arena) {
  const std::size_t null_bytes = type.packed_bytes().value_or(1);
  const auto* values = flat.values<StringRef>();
  auto* offsets = arena.allocate<std::uint64_t>(row_count + 1);
  offsets[0] = 0;
  for (std::size_t row = 0; row < row_count; ++row) {
    offsets[row + 1] =
        offsets[row] + (flat.is_valid(row) ? packed::string_item_bytes(type, values[row].view()) : null_bytes);
  }
  char* bytes = arena.allocate<char>(offsets[row_count]);
  for (std::size_t row = 0; row < row_count; ++row) {
    char* out = bytes + offsets[row];
    flat.is_valid(row) ? packed::write_string_item(type, values[row].view(), out)
                       : packed::write_null_item(null_bytes, out);
  }
  return {bytes, offsets};
}

}  // namespace

PackedItems pack_items(Vector values, const Type& type, std::size_t row_count, Arena& arena) {
  const Vector flat = to_lane(values, row_count, type.full_lane(), arena);
  return dispatch_lane(flat.lane, [&]<typename T>(T) -> PackedItems {
    if constexpr (std::is_same_v<T, StringRef>) {
      return pack_string_items(flat, type, row_count, arena);
    } else {
      const std::size_t stride = type.packed_bytes().value_or(0);
      char* bytes = arena.allocate<char>(row_count * stride);
      auto* offsets = arena.allocate<std::uint64_t>(row_count + 1);
      for (std::size_t row = 0; row <= row_count; ++row) offsets[row] = row * stride;
      for (std::size_t row = 0; row < row_count; ++row) {
        char* out = bytes + row * stride;
        *out = packed::kValue;
        packed::write_fixed(flat.values<T>()[row], out + 1);
        if (!flat.is_valid(row)) packed::write_null_item(stride, out);
      }
      return {bytes, offsets};
    }
  });
}

Vector unpack_items(std::span<const std::string_view> items, const Type& type, Arena& arena) {
  return decode(type, items.size(), arena, [&](auto visit) { std::ranges::for_each(items, visit); });
}

Vector join_items(std::span<const PackedItems> columns, const std::uint64_t* validity, std::size_t row_count,
                  Arena& arena) {
  std::size_t total_bytes = 0;
  for (const PackedItems& column : columns) total_bytes += column.offsets[row_count];
  char* out = arena.allocate<char>(total_bytes);
  auto* values = arena.allocate<StringRef>(row_count);
  for (std::size_t row = 0; row < row_count; ++row) {
    const char* start = out;
    for (const PackedItems& column : columns) out = std::ranges::copy(column[row], out).out;
    values[row] = packed_value(start, static_cast<std::size_t>(out - start));
  }
  return flat_vector(values, validity);
}

ListColumn unpack_lists(Vector lists, const Type& type, std::size_t row_count, Arena& arena) {
  const Type& element = type.element();
  const std::span<const std::string_view> rows = row_bytes(lists, row_count, arena);
  const std::size_t stride = element.packed_bytes().value_or(0);
  auto* offsets = arena.allocate<std::uint64_t>(row_count + 1);
  offsets[0] = 0;
  for (std::size_t row = 0; row < row_count; ++row) {
    // A 32-bit division is several times quicker.
    offsets[row + 1] =
        offsets[row] + (stride != 0 ? static_cast<std::uint32_t>(rows[row].size()) / static_cast<std::uint32_t>(stride)
                                    : packed::count_items(element, rows[row]));
  }
  return {offsets, decode(element, offsets[row_count], arena, [&](auto visit) {
            for (std::string_view rest : rows) {
              if (stride == 0) {
                while (!rest.empty()) visit(packed::take_item(element, rest));
              } else {
                for (; rest.size() >= stride; rest.remove_prefix(stride)) visit({rest.data(), stride});
              }
            }
          })};
}

Vector pack_lists(const ListColumn& lists, const std::uint64_t* validity, const Type& type, std::size_t row_count,
                  Arena& arena) {
  const PackedItems items = pack_items(lists.elements, type.element(), lists.offsets[row_count], arena);
  auto* values = arena.allocate<StringRef>(row_count);
  for (std::size_t row = 0; row < row_count; ++row) {
    const std::string_view bytes = items.span(lists.offsets[row], lists.offsets[row + 1]);
    values[row] = packed_value(bytes.data(), bytes.size());
  }
  return flat_vector(values, validity);
}

Vector unpack_field(Vector structs, const Type& type, std::size_t field, std::size_t row_count, Arena& arena) {
  const std::span<std::string_view> rows = row_bytes(structs, row_count, arena);
  auto* items = arena.allocate<std::string_view>(row_count);
  for (std::size_t i = 0; i <= field; ++i) take_items(rows, type.fields()[i].type, items);
  return unpack_items({items, row_count}, type.fields()[field].type, arena);
}

std::vector<Vector> unpack_fields(Vector structs, const Type& type, std::size_t row_count, Arena& arena) {
  const std::span<std::string_view> rows = row_bytes(structs, row_count, arena);
  auto* items = arena.allocate<std::string_view>(row_count);
  std::vector<Vector> fields;
  for (const Field& field : type.fields()) {
    fields.push_back(unpack_items(take_items(rows, field.type, items), field.type, arena));
  }
  return fields;
}

Vector pack_structs(std::span<const Vector> fields, const std::uint64_t* validity, const Type& type,
                    std::size_t row_count, Arena& arena) {
  std::vector<PackedItems> columns;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    columns.push_back(pack_items(fields[i], type.fields()[i].type, row_count, arena));
  }
  return join_items(columns, validity, row_count, arena);
}

}  // namespace tiercel
