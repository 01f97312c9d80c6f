// tiercel._native, whose types are in tiercel/_native.pyi.
#include "python/connection.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

namespace tiercel::python {
namespace {

// The statements of a script, without their semicolons.
std::vector<std::string> split_script(const nb::str& sql) {
  // The line break ends a comment, so that the semicolon ends the last statement.
  struct Script {
    std::string text;
    std::vector<std::pair<std::size_t, std::size_t>> spans;
  } script{std::string(c_string(sql)) + "\n;"};
  std::size_t rest = 0;
  const auto found = [](void* context, std::size_t begin, std::size_t end) {
    static_cast<Script*>(context)->spans.emplace_back(begin, end);
  };
  check(tiercel_split_script(script.text.data(), script.text.size(), found, &script, &rest));
  std::vector<std::string> statements;
  const std::size_t size = script.text.size() - 2;
  for (const auto& [begin, end] : script.spans)
    statements.emplace_back(script.text, begin, std::min(end, size) - begin);
  if (rest < size) statements.emplace_back(script.text, rest, size - rest);
  return statements;
}

void define_table(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def_prop_ro("names", [](const Table& self) { return self.columns().names; })
      .def_prop_ro("types", [](const Table& self) { return self.columns().types; })
      .def_prop_ro("row_count", &Table::row_count)
      .def(
          "__arrow_c_stream__", [](const Table& self, nb::handle) { return self.stream(); },
          nb::arg("requested_schema") = nb::none())
      .def("renamed", &Table::renamed)
      .def("format", &Table::format)
      .def("has_nulls", &Table::has_nulls)
      .def("values", &Table::values)
      .def("labels", &Table::labels)
      .def("copy_values", &Table::copy_values)
      .def("copy_nulls", &Table::copy_nulls);
}

void define_result(nb::module_& module) {
  nb::class_<Result>(module, "Result")
      .def_prop_ro("names", [](const Result& self) { return self.columns().names; })
      .def_prop_ro("types", [](const Result& self) { return self.columns().types; })
      .def_prop_ro("is_status", &Result::is_status)
      .def_prop_ro("changed_rows", &Result::changed_rows)
      .def("rows", &Result::rows)
      .def("table", &Result::table)
      .def("stream", &Result::stream);
}

void define_connection(nb::module_& module) {
  nb::class_<Connection>(module, "Connection")
      .def(nb::init<const nb::bytes&, const nb::dict&>())
      .def_prop_ro("is_closed", &Connection::is_closed)
      .def_prop_ro("in_transaction", &Connection::in_transaction)
      .def("duplicate", &Connection::duplicate)
      .def("close", &Connection::close)
      .def("interrupt", &Connection::interrupt)
      .def("execute", &Connection::execute, nb::arg("sql"), nb::arg("parameters").none(), nb::arg("find"))
      .def("execute_rows", &Connection::execute_rows)
      .def("execute_stream", &Connection::execute_stream)
      .def("is_query", &Connection::is_query)
      .def("column_names", &Connection::column_names)
      .def("register", &Connection::register_source)
      .def("unregister", &Connection::unregister)
      .def("create_function",
           [](const Connection& self, const nb::str& name, nb::handle call, std::vector<std::string> parameter_types,
              std::string result_type, bool takes_arrow, bool is_volatile, bool sees_nulls) {
             self.create_function(
                 name, call,
                 {std::move(parameter_types), std::move(result_type), takes_arrow, is_volatile, sees_nulls});
           })
      .def("remove_function", &Connection::remove_function);
}

// The stream stays in its capsule.
nb::object schema_of_stream(nb::handle capsule) {
  auto& stream = in_capsule<ArrowArrayStream>(capsule);
  Owned<ArrowSchema> schema;
  check(stream, stream.get_schema(&stream, &schema));
  return to_capsule(schema);
}

}  // namespace
}  // namespace tiercel::python

NB_MODULE(_native, module) {
  using namespace tiercel::python;
  set_up_interpreter();
  module.attr("version") = tiercel_version();
  module.def("split_script", split_script);
  module.def("column_count", [](nb::handle capsule) { return in_capsule<ArrowSchema>(capsule).n_children; });
  module.def("schema_of_stream", schema_of_stream);
  define_table(module);
  define_result(module);
  define_connection(module);
}
