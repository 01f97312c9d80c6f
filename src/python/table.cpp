#include "python/table.h"

#include <algorithm>
#include <cmath>

#include "python/row_values.h"
#include "python/time_units.h"

namespace tiercel::python {
namespace {

class WritableBuffer {
 public:
  explicit WritableBuffer(nb::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &view, PyBUF_WRITABLE) != 0) throw nb::python_error();
  }
  WritableBuffer(const WritableBuffer&) = delete;
  ~WritableBuffer() { PyBuffer_Release(&view); }

  Py_buffer view{};
};

std::int64_t micros_of(std::int64_t days, std::int64_t micros) {
  if (std::abs(days) >= std::numeric_limits<std::int64_t>::max() / kMicrosPerDay - 110'000) {
    throw Failure(TIERCEL_ERROR_OUT_OF_RANGE,
                  "NumPy cannot hold a date or an interval of 290,000 years\nhint: cast it to VARCHAR");
  }
  return days * kMicrosPerDay + micros;
}

std::int64_t date_to_micros(std::int32_t days) {
  return is_infinite(days) ? (days < 0 ? -1 : 1) * std::numeric_limits<std::int64_t>::max() : micros_of(days, 0);
}

// What lies under a NULL is arbitrary, so it is not converted.
template <typename From, typename Convert>
auto converting(Convert convert) {
  return [convert](const ArrowArray& array, std::int64_t first, std::int64_t count, auto* out) {
    const From* values = values_of<From>(array) + first;
    for (std::int64_t i = 0; i < count; ++i) out[i] = is_valid(array, first + i) ? convert(values[i]) : 0;
  };
}

constexpr auto kCopy = []<typename T>(const ArrowArray& array, std::int64_t first, std::int64_t count, T* out) {
  std::memcpy(out, values_of<T>(array) + first, count * sizeof(T));
};

}  // namespace

void share_schema(const std::shared_ptr<const Columns>& columns, ArrowSchema& out) {
  share<ArrowSchema>(columns->schema, columns, out);
  for (std::size_t i = 0; i < columns->names.size(); ++i) out.children[i]->name = columns->names[i].c_str();
}

class Table::Reader {
 public:
  explicit Reader(Table table) : table_(std::move(table)) {}

  void get_schema(ArrowSchema& out) const { share_schema(table_.columns_, out); }
  void get_next(ArrowArray& out) {
    if (next_ < table_.slices_.size()) table_.slices_[next_++].share_into(out);
  }

 private:
  Table table_;
  std::size_t next_ = 0;
};

std::int64_t Table::row_count() const {
  std::int64_t count = 0;
  for (const Slice& slice : slices_) count += slice.row_count;
  return count;
}

Table Table::renamed(std::vector<std::string> names) const {
  if (names.size() != columns_->names.size()) throw nb::value_error("there must be a name for each column");
  auto columns = std::make_shared<Columns>();
  share_schema(columns_, columns->schema);
  columns->names = std::move(names);
  columns->types = columns_->types;
  return {std::move(columns), slices_};
}

nb::object Table::stream() const {
  Owned<ArrowArrayStream> stream;
  export_stream(std::make_unique<Reader>(*this), stream);
  return to_capsule(stream);
}

const ArrowSchema& Table::field(std::size_t column) const {
  if (column >= columns_->names.size()) throw nb::index_error("there is no such column");
  return *columns_->schema.children[column];
}

bool Table::has_nulls(std::size_t column) const {
  field(column);
  return std::ranges::any_of(slices_, [&](const Slice& slice) {
    const ArrowArray& array = *slice.batch->children[column];
    for (std::int64_t i = 0; array.null_count != 0 && i < slice.row_count; ++i) {
      if (!is_valid(array, slice.first_row + i)) return true;
    }
    return false;
  });
}

nb::list Table::values(std::size_t column) const {
  const ArrowSchema& schema = field(column);
  const ValueMaker make(schema, columns_->types[column]);
  nb::list values;
  for (const Slice& slice : slices_) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    for (std::int64_t i = 0; i < slice.row_count; ++i)
      values.append(make(*slice.batch->children[column], slice.first_row + i));
  }
  return values;
}

nb::list Table::labels(std::size_t column) const {
  nb::list labels;
  if (field(column).dictionary == nullptr || slices_.empty()) return labels;
  const ValueMaker make(*field(column).dictionary, "VARCHAR");
  const ArrowArray& dictionary = *slices_[0].batch->children[column]->dictionary;
  for (std::int64_t code = 0; code < dictionary.length; ++code) labels.append(make(dictionary, code));
  return labels;
}

template <typename T, typename Fill>
void Table::fill(std::size_t column, nb::handle buffer, Fill fill_slice) const {
  field(column);
  const WritableBuffer target(buffer);
  if (target.view.len != row_count() * static_cast<std::int64_t>(sizeof(T)))
    throw nb::value_error("the buffer has the wrong size");
  const WithoutGil unlocked;
  auto* out = static_cast<T*>(target.view.buf);
  for (const Slice& slice : slices_) {
    fill_slice(*slice.batch->children[column], slice.first_row, slice.row_count, out);
    out += slice.row_count;
  }
}

void Table::copy_values(std::size_t column, nb::handle buffer) const {
  const std::string_view format = field(column).format;
  const auto is_any_of = [&](std::string_view letters) { return letters.find(format[0]) != std::string_view::npos; };
  if (is_any_of("cC")) return fill<std::int8_t>(column, buffer, kCopy);
  if (is_any_of("sS")) return fill<std::int16_t>(column, buffer, kCopy);
  if (is_any_of("iIf")) return fill<std::int32_t>(column, buffer, kCopy);
  if (is_any_of("lLg") || format.starts_with("ts")) return fill<std::int64_t>(column, buffer, kCopy);
  if (format == "tdD") return fill<std::int64_t>(column, buffer, converting<std::int32_t>(date_to_micros));
  if (format == "tin") {
    return fill<std::int64_t>(column, buffer, converting<ArrowInterval>([](const ArrowInterval& interval) {
                                return micros_of(interval.whole_days(), interval.nanoseconds / 1000);
                              }));
  }
  if (format == "b") {
    return fill<bool>(column, buffer, [](const ArrowArray& array, std::int64_t first, std::int64_t count, bool* out) {
      for (std::int64_t i = 0; i < count; ++i) out[i] = bit_at(array.buffers[1], first + i);
    });
  }
  if (format[0] != 'd') throw nb::type_error("NumPy has no type for the column");
  const double divisor = std::pow(10.0, decimal_scale(field(column)));
  fill<double>(column, buffer, converting<__int128>([divisor](__int128 value) {
                 const auto narrow = static_cast<std::int64_t>(value);
                 return (value == narrow ? static_cast<double>(narrow) : static_cast<double>(value)) / divisor;
               }));
}

void Table::copy_nulls(std::size_t column, nb::handle buffer) const {
  fill<bool>(column, buffer, [](const ArrowArray& array, std::int64_t first, std::int64_t count, bool* out) {
    for (std::int64_t i = 0; i < count; ++i) out[i] = !is_valid(array, first + i);
  });
}

}  // namespace tiercel::python
