#include "python/parameters.h"

#include <datetime.h>

#include <chrono>
#include <vector>

#include "python/time_units.h"

namespace tiercel::python {
namespace {

std::int32_t days_of(PyObject* date) {
  const std::chrono::sys_days day =
      std::chrono::year(PyDateTime_GET_YEAR(date)) / int{PyDateTime_GET_MONTH(date)} / int{PyDateTime_GET_DAY(date)};
  return static_cast<std::int32_t>(day.time_since_epoch().count());
}

std::int64_t micros_of(PyObject* moment) {
  const std::int64_t seconds = (PyDateTime_DATE_GET_HOUR(moment) * 60 + PyDateTime_DATE_GET_MINUTE(moment)) * 60 +
                               PyDateTime_DATE_GET_SECOND(moment);
  return days_of(moment) * kMicrosPerDay + seconds * kMicrosPerSecond + PyDateTime_DATE_GET_MICROSECOND(moment);
}

tiercel_error* bind_spelled(tiercel_statement* statement, std::size_t number, nb::handle value) {
  const nb::object spelled = imported("tiercel._values", "type_and_text")(value);
  const nb::object type = spelled[0];
  const nb::object text = spelled[1];
  if (text.is_none()) return tiercel_bind_null(statement, number);
  const std::string_view bytes = utf8(text);
  return tiercel_bind_cast(statement, number, c_string(type), bytes.data(), bytes.size());
}

tiercel_error* bind_value(tiercel_statement* statement, std::size_t number, nb::handle value) {
  PyObject* object = value.ptr();
  if (value.is_none()) return tiercel_bind_null(statement, number);
  if (PyBool_Check(object)) return tiercel_bind_boolean(statement, number, object == Py_True);
  if (PyLong_Check(object)) {
    int overflow = 0;
    const std::int64_t integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    return overflow == 0 ? tiercel_bind_int64(statement, number, integer) : bind_spelled(statement, number, value);
  }
  if (PyUnicode_Check(object)) {
    const std::string_view text = utf8(value);
    return tiercel_bind_text(statement, number, text.data(), text.size());
  }
  if (PyFloat_Check(object)) return tiercel_bind_double(statement, number, PyFloat_AS_DOUBLE(object));
  if (PyBytes_Check(object))
    return tiercel_bind_blob(statement, number, PyBytes_AS_STRING(object), PyBytes_GET_SIZE(object));
  if (PyByteArray_Check(object) || PyMemoryView_Check(object))
    return bind_value(statement, number, owned(PyBytes_FromObject(object)));
  if (PyDateTimeAPI == nullptr && (PyDateTime_IMPORT) == nullptr) throw nb::python_error();
  if (PyDate_CheckExact(object)) return tiercel_bind_date(statement, number, days_of(object));
  if (PyDateTime_CheckExact(object) && PyDateTime_DATE_GET_TZINFO(object) == Py_None)
    return tiercel_bind_timestamp(statement, number, micros_of(object));
  return bind_spelled(statement, number, value);
}

void bind_by_name(tiercel_statement* statement, nb::handle parameters) {
  std::vector<bool> is_bound(tiercel_parameter_count(statement));
  for (const nb::handle item : owned(PyMapping_Items(parameters.ptr()))) {
    const nb::object name = item[0];
    std::size_t number = 0;
    check(tiercel_parameter_number(statement, c_string(nb::str(name)), &number));
    check(bind_value(statement, number, nb::object(item[1])));
    is_bound[number - 1] = true;
  }
  // The statement may have a value from its last execution.
  for (std::size_t i = 0; i < is_bound.size(); ++i) {
    if (is_bound[i]) continue;
    throw Failure(TIERCEL_ERROR_INVALID_ARGUMENT,
                  std::string("the parameter $") + tiercel_parameter_name(statement, i + 1) + " has no value");
  }
}

void bind_by_position(tiercel_statement* statement, nb::handle parameters) {
  const nb::object values = owned(PySequence_Tuple(parameters.ptr()));
  const std::size_t count = PyTuple_GET_SIZE(values.ptr());
  if (count != tiercel_parameter_count(statement)) {
    throw Failure(TIERCEL_ERROR_INVALID_ARGUMENT, "the statement takes " +
                                                      std::to_string(tiercel_parameter_count(statement)) +
                                                      " parameters, and was given " + std::to_string(count));
  }
  for (std::size_t i = 0; i < count; ++i) check(bind_value(statement, i + 1, PyTuple_GET_ITEM(values.ptr(), i)));
}

}  // namespace

void bind_parameters(tiercel_statement* statement, nb::handle parameters) {
  PyObject* object = parameters.ptr();
  if (PyTuple_Check(object) || PyList_Check(object)) return bind_by_position(statement, parameters);
  if (nb::hasattr(parameters, "keys")) return bind_by_name(statement, parameters);
  if (PySequence_Check(object) == 0 || PyUnicode_Check(object) || PyBytes_Check(object))
    throw Failure(TIERCEL_ERROR_INVALID_ARGUMENT, "the parameters must be a list, a tuple or a dict");
  bind_by_position(statement, parameters);
}

}  // namespace tiercel::python
