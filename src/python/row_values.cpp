#include "python/row_values.h"

#include <datetime.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <limits>

#include "python/time_units.h"

namespace tiercel::python {
namespace {

namespace chrono = std::chrono;

// The types inside `type`: "a INTEGER" and "b UUID" of "STRUCT(a INTEGER, b UUID)", or "UUID" of "UUID[]".
std::vector<std::string_view> inner_types(std::string_view type) {
  if (type.ends_with(']')) return {type.substr(0, type.rfind('['))};
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  char quote = 0;
  for (std::size_t i = 0; i < type.size(); ++i) {
    const char c = type[i];
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '(') {
      if (++depth == 1) start = i + 1;
    } else if ((c == ',' && depth == 1) || (c == ')' && --depth == 0)) {
      parts.push_back(type.substr(start, i - start));
      start = i + 1;
    }
  }
  return parts;
}

bool is_tuple(std::string_view type) {
  const std::vector<std::string_view> parts = inner_types(type);
  return !parts.empty() && std::string_view(type.data(), parts[0].data()).ends_with("TUPLE(");
}

[[noreturn]] void throw_beyond_python(const char* what) {
  throw Failure(TIERCEL_ERROR_OUT_OF_RANGE, std::string("Python cannot hold ") + what + "\nhint: cast it to VARCHAR");
}

chrono::year_month_day civil_date(std::int64_t days) {
  constexpr std::int64_t kFirstDay = -719'162;
  constexpr std::int64_t kLastDay = 2'932'896;
  if (days < kFirstDay || days > kLastDay) throw_beyond_python("a date outside the years 1 to 9999");
  return chrono::sys_days(chrono::days(days));
}

std::int64_t floor_divide(std::int64_t value, std::int64_t divisor) { return value / divisor - (value % divisor < 0); }

std::string_view bytes_at(const ArrowArray& array, std::int64_t row) {
  const std::int32_t* offsets = values_of<std::int32_t>(array) + row;
  return {static_cast<const char*>(array.buffers[2]) + offsets[0], static_cast<std::size_t>(offsets[1] - offsets[0])};
}

// The decimal digits with their sign, and a point before the last `scale`. A zero byte follows them.
std::string_view spell(__int128 value, std::int64_t scale, std::array<char, 48>& buffer) {
  char* const end = &buffer.back();
  char* first = end;
  *end = 0;
  std::int64_t count = 0;
  const auto put = [&](auto& rest) {
    *--first = static_cast<char>('0' + rest % 10);
    rest /= 10;
    if (++count == scale) *--first = '.';
  };
  unsigned __int128 wide = value < 0 ? -static_cast<unsigned __int128>(value) : value;
  while (wide >> 64 != 0) put(wide);
  for (auto narrow = static_cast<std::uint64_t>(wide); narrow != 0 || count <= scale;) put(narrow);
  if (value < 0) *--first = '-';
  return {first, end};
}

PyObject* make_text(std::string_view text) {
  const auto size = static_cast<Py_ssize_t>(text.size());
  unsigned char bits = 0;
  for (const char c : text) bits |= static_cast<unsigned char>(c);
  if (size < 2 || bits >= 128) return PyUnicode_DecodeUTF8(text.data(), size, nullptr);
  PyObject* object = PyUnicode_New(size, 127);
  if (object != nullptr) std::memcpy(PyUnicode_1BYTE_DATA(object), text.data(), text.size());
  return object;
}

}  // namespace

struct ValueMaker::Makers {
  using Self = const ValueMaker&;
  using Array = const ArrowArray&;

  static PyObject* boolean(Self, Array array, std::int64_t row) {
    return PyBool_FromLong(bit_at(array.buffers[1], row));
  }

  template <typename T>
  static PyObject* number(Self, Array array, std::int64_t row) {
    const T value = values_of<T>(array)[row];
    if constexpr (std::is_floating_point_v<T>) return PyFloat_FromDouble(value);
    if constexpr (std::is_same_v<T, std::uint64_t>) return PyLong_FromUnsignedLongLong(value);
    return PyLong_FromLongLong(static_cast<long long>(value));
  }

  static PyObject* huge_integer(Self, Array array, std::int64_t row) {
    const __int128 value = values_of<__int128>(array)[row];
    if (value == static_cast<std::int64_t>(value)) return PyLong_FromLongLong(static_cast<std::int64_t>(value));
    std::array<char, 48> buffer;
    return PyLong_FromString(spell(value, 0, buffer).data(), nullptr, 10);
  }

  static PyObject* decimal(Self self, Array array, std::int64_t row) {
    std::array<char, 48> buffer;
    const nb::object text = owned(make_text(spell(values_of<__int128>(array)[row], self.factor_, buffer)));
    return PyObject_CallOneArg(self.class_.ptr(), text.ptr());
  }

  static PyObject* text(Self, Array array, std::int64_t row) { return make_text(bytes_at(array, row)); }

  static PyObject* uuid(Self self, Array array, std::int64_t row) {
    return PyObject_CallOneArg(self.class_.ptr(), owned(text(self, array, row)).ptr());
  }

  template <typename Code>
  static PyObject* label(Self self, Array array, std::int64_t row) {
    return text(self, *array.dictionary, values_of<Code>(array)[row]);
  }

  static PyObject* blob(Self, Array array, std::int64_t row) {
    const std::string_view bytes = bytes_at(array, row);
    return PyBytes_FromStringAndSize(bytes.data(), static_cast<Py_ssize_t>(bytes.size()));
  }

  // The infinities become Python's first and last dates.
  static PyObject* date(Self, Array array, std::int64_t row) {
    const std::int32_t days = values_of<std::int32_t>(array)[row];
    if (is_infinite(days)) return days < 0 ? PyDate_FromDate(1, 1, 1) : PyDate_FromDate(9999, 12, 31);
    const chrono::year_month_day civil = civil_date(days);
    return PyDate_FromDate(int(civil.year()), unsigned(civil.month()), unsigned(civil.day()));
  }

  static PyObject* timestamp(Self self, Array array, std::int64_t row) {
    const auto make = [&](int year, unsigned month, unsigned day, std::int64_t micros) {
      const chrono::hh_mm_ss time{chrono::microseconds(micros)};
      return PyDateTimeAPI->DateTime_FromDateAndTime(year, month, day, time.hours().count(), time.minutes().count(),
                                                     time.seconds().count(), time.subseconds().count(),
                                                     self.class_.ptr(), PyDateTimeAPI->DateTimeType);
    };
    const std::int64_t ticks = values_of<std::int64_t>(array)[row];
    if (is_infinite(ticks)) return ticks < 0 ? make(1, 1, 1, 0) : make(9999, 12, 31, kMicrosPerDay - 1);
    const std::int64_t ticks_per_day = self.factor_ * kSecondsPerDay;
    const std::int64_t days = floor_divide(ticks, ticks_per_day);
    const chrono::year_month_day civil = civil_date(days);
    const std::int64_t rest = ticks - days * ticks_per_day;
    return make(int(civil.year()), unsigned(civil.month()), unsigned(civil.day()),
                self.factor_ > kMicrosPerSecond ? rest / 1000 : rest * (kMicrosPerSecond / self.factor_));
  }

  static PyObject* time(Self, Array array, std::int64_t row) {
    const std::int64_t micros = values_of<std::int64_t>(array)[row];
    if (micros >= kMicrosPerDay) throw_beyond_python("the time 24:00:00");
    const chrono::hh_mm_ss time{chrono::microseconds(micros)};
    return PyTime_FromTime(time.hours().count(), time.minutes().count(), time.seconds().count(),
                           time.subseconds().count());
  }

  static PyObject* interval(Self, Array array, std::int64_t row) {
    const ArrowInterval& value = values_of<ArrowInterval>(array)[row];
    const std::int64_t micros = value.nanoseconds / 1000;
    const std::int64_t days = value.whole_days() + micros / kMicrosPerDay;
    if (std::abs(days) >= 999'999'999) throw_beyond_python("an interval of a billion days");
    return PyDelta_FromDSU(days, micros % kMicrosPerDay / kMicrosPerSecond, micros % kMicrosPerSecond);
  }

  static nb::list elements(Self element, Array array, std::int64_t first, std::int64_t end) {
    nb::list list;
    for (std::int64_t row = first; row < end; ++row) list.append(element(array, row));
    return list;
  }

  static PyObject* list(Self self, Array array, std::int64_t row) {
    const std::int32_t* offsets = values_of<std::int32_t>(array) + row;
    return elements(self.children_[0], *array.children[0], offsets[0], offsets[1]).release().ptr();
  }

  static PyObject* fixed_array(Self self, Array array, std::int64_t row) {
    const std::int64_t first = row * self.factor_;
    return PyList_AsTuple(elements(self.children_[0], *array.children[0], first, first + self.factor_).ptr());
  }

  // Lists and dicts cannot be a dict's keys, so such a map is a list of keys and a list of values.
  static PyObject* map(Self self, Array array, std::int64_t row) {
    const std::int32_t* offsets = values_of<std::int32_t>(array) + row;
    const std::vector<ValueMaker>& parts = self.children_[0].children_;
    ArrowArray* const* arrays = array.children[0]->children;
    nb::dict entries;
    if (parts[0].is_nested()) {
      entries["key"] = elements(parts[0], *arrays[0], offsets[0], offsets[1]);
      entries["value"] = elements(parts[1], *arrays[1], offsets[0], offsets[1]);
    } else {
      for (std::int64_t i = offsets[0]; i < offsets[1]; ++i) entries[parts[0](*arrays[0], i)] = parts[1](*arrays[1], i);
    }
    return entries.release().ptr();
  }

  static PyObject* record(Self self, Array array, std::int64_t row) {
    nb::dict fields;
    for (std::int64_t i = 0; i < array.n_children; ++i)
      fields[self.children_[i].key_] = self.children_[i](*array.children[i], row);
    return fields.release().ptr();
  }

  static PyObject* tuple(Self self, Array array, std::int64_t row) {
    nb::list fields;
    for (std::int64_t i = 0; i < array.n_children; ++i) fields.append(self.children_[i](*array.children[i], row));
    return PyList_AsTuple(fields.ptr());
  }

  static PyObject* member(Self self, Array array, std::int64_t row) {
    const std::int8_t tag = static_cast<const std::int8_t*>(array.buffers[0])[row];
    return self.children_[tag](*array.children[tag], row).release().ptr();
  }

  static PyObject* none(Self, Array, std::int64_t) { Py_RETURN_NONE; }
};

ValueMaker::ValueMaker(const ArrowSchema& schema, std::string_view type) : make_(choose(schema, type)) {}

ValueMaker::Make ValueMaker::choose(const ArrowSchema& schema, std::string_view type) {
  const std::string_view format = schema.format;
  const bool is_enum = schema.dictionary != nullptr;
  switch (format[0]) {
    case 'n':
      return Makers::none;
    case 'b':
      return Makers::boolean;
    case 'c':
      return Makers::number<std::int8_t>;
    case 's':
      return Makers::number<std::int16_t>;
    case 'i':
      return Makers::number<std::int32_t>;
    case 'l':
      return Makers::number<std::int64_t>;
    case 'C':
      return is_enum ? Makers::label<std::uint8_t> : Makers::number<std::uint8_t>;
    case 'S':
      return is_enum ? Makers::label<std::uint16_t> : Makers::number<std::uint16_t>;
    case 'I':
      return is_enum ? Makers::label<std::uint32_t> : Makers::number<std::uint32_t>;
    case 'L':
      return Makers::number<std::uint64_t>;
    case 'f':
      return Makers::number<float>;
    case 'g':
      return Makers::number<double>;
    case 'z':
      return Makers::blob;
    case 'u':
      if (!type.ends_with("UUID")) return Makers::text;
      class_ = imported("uuid", "UUID");
      return Makers::uuid;
    case 'd':
      if (type.ends_with("HUGEINT")) return Makers::huge_integer;
      class_ = imported("decimal", "Decimal");
      factor_ = decimal_scale(schema);
      return Makers::decimal;
    case '+':
      return choose_nested(schema, type);
    default:
      break;
  }
  if (PyDateTimeAPI == nullptr && (PyDateTime_IMPORT) == nullptr) throw nb::python_error();
  if (format == "tdD") return Makers::date;
  if (format == "ttu") return Makers::time;
  if (format == "tin") return Makers::interval;
  if (!format.starts_with("ts")) throw Failure(TIERCEL_ERROR_UNSUPPORTED, std::string(type) + " has no Python type");
  factor_ = format[2] == 's' ? 1 : format[2] == 'm' ? 1000 : format[2] == 'u' ? kMicrosPerSecond : 1'000'000'000;
  class_ = nb::borrow(format.ends_with(':') ? Py_None : PyDateTime_TimeZone_UTC);
  return Makers::timestamp;
}

ValueMaker::Make ValueMaker::choose_nested(const ArrowSchema& schema, std::string_view type) {
  const char kind = schema.format[1];
  // A map's one child is a struct of its two inner types.
  std::vector<std::string_view> types = kind == 'm' ? std::vector{type} : inner_types(type);
  types.resize(schema.n_children);
  for (std::int64_t i = 0; i < schema.n_children; ++i)
    children_.emplace_back(*schema.children[i], types[i]).key_ = nb::str(schema.children[i]->name);
  can_be_null_ = kind != 'u';
  if (kind == 'w') factor_ = std::atoi(schema.format + 3);
  return kind == 'l'      ? Makers::list
         : kind == 'w'    ? Makers::fixed_array
         : kind == 'm'    ? Makers::map
         : kind == 'u'    ? Makers::member
         : is_tuple(type) ? Makers::tuple
                          : Makers::record;
}

std::vector<ValueMaker> value_makers(const ArrowSchema& batch, std::span<const std::string> types) {
  std::vector<ValueMaker> makers;
  makers.reserve(types.size());
  for (std::size_t i = 0; i < types.size(); ++i) makers.emplace_back(*batch.children[i], types[i]);
  return makers;
}

void append_rows(std::span<const ValueMaker> columns, const Slice& slice, nb::list& rows) {
  // A tuple of plain values is in no cycle, so the garbage collector is spared from visiting it.
  const bool may_join_cycles = std::ranges::any_of(columns, &ValueMaker::is_nested);
  ArrowArray* const* arrays = slice.batch->children;
  for (std::int64_t row = slice.first_row; row < slice.first_row + slice.row_count; ++row) {
    const nb::object tuple = owned(PyTuple_New(static_cast<Py_ssize_t>(columns.size())));
    PyObject_GC_UnTrack(tuple.ptr());
    for (std::size_t i = 0; i < columns.size(); ++i)
      PyTuple_SET_ITEM(tuple.ptr(), i, columns[i](*arrays[i], row).release().ptr());
    if (may_join_cycles) PyObject_GC_Track(tuple.ptr());
    if (PyList_Append(rows.ptr(), tuple.ptr()) != 0) throw nb::python_error();
  }
}

}  // namespace tiercel::python
