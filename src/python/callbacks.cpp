#include "python/callbacks.h"

#include <bit>

#include "python/row_values.h"

namespace tiercel::python {
namespace {

nb::handle object_of(void* context) { return static_cast<PyObject*>(context); }

// Another library's stream, which may run Python code.
class ForeignStream {
 public:
  explicit ForeignStream(nb::handle capsule) { take_from_capsule<ArrowArrayStream>(capsule, stream_); }

  void get_schema(ArrowSchema& out) {
    const CallbackScope scope;
    check(stream_, stream_.get_schema(&stream_, &out));
  }
  void get_next(ArrowArray& out) {
    const CallbackScope scope;
    check(stream_, stream_.get_next(&stream_, &out));
  }

 private:
  Owned<ArrowArrayStream> stream_;
};

tiercel_error* get_schema(void* context, ArrowSchema* out) {
  return run_callback([&] { take_from_capsule(object_of(context).attr("schema")(), *out); });
}

tiercel_error* scan(void* context, const tiercel_scan_request* request, ArrowArrayStream* out) {
  return run_callback([&] {
    nb::list columns;
    for (const std::size_t column : std::span(request->columns, request->column_count)) columns.append(column);
    export_stream(std::make_unique<ForeignStream>(object_of(context).attr("scan")(columns)), *out);
  });
}

// A row function's values as integers, doubles or else text, which the engine casts to the result's type.
class ResultColumn {
 public:
  static void build(const nb::list& values, ArrowSchema& schema, ArrowArray& out) {
    const auto column = std::make_shared<ResultColumn>();
    const char* format = column->fill(values);
    schema = {.format = format, .name = "", .flags = ARROW_FLAG_NULLABLE, .release = [](ArrowSchema* self) {
                self->release = nullptr;
              }};
    const ArrowArray array{.length = static_cast<std::int64_t>(values.size()),
                           .null_count = column->null_count_,
                           .n_buffers = format[0] == 'U' ? 3 : 2,
                           .buffers = column->buffers_};
    share(array, column, out);
  }

 private:
  const char* fill(const nb::list& values) {
    validity_.resize(values.size() / 8 + 1);
    for (std::size_t row = 0; const nb::handle value : values) {
      validity_[row / 8] |= static_cast<std::uint8_t>(!value.is_none() << row % 8);
      null_count_ += value.is_none();
      ++row;
    }
    const char* format = fill_integers(values) ? "l" : fill_doubles(values) ? "g" : fill_texts(values);
    buffers_[0] = validity_.data();
    buffers_[1] = words_.data();
    buffers_[2] = text_.data();
    return format;
  }

  bool fill_integers(const nb::list& values) {
    for (const nb::handle value : values) {
      if (!value.is_none() && !PyLong_CheckExact(value.ptr())) return false;
      int overflow = 0;
      words_.push_back(value.is_none() ? 0 : PyLong_AsLongLongAndOverflow(value.ptr(), &overflow));
      if (overflow != 0) return false;
    }
    return true;
  }

  bool fill_doubles(const nb::list& values) {
    words_.clear();
    for (const nb::handle value : values) {
      if (!value.is_none() && !PyFloat_Check(value.ptr())) return false;
      words_.push_back(value.is_none() ? 0 : std::bit_cast<std::int64_t>(PyFloat_AS_DOUBLE(value.ptr())));
    }
    return true;
  }

  const char* fill_texts(const nb::list& values) {
    const nb::object spell = imported("tiercel._values", "text");
    words_.assign(1, 0);
    for (const nb::handle value : values) {
      const nb::object text = value.is_none() || PyUnicode_Check(value.ptr()) ? nb::borrow(value) : spell(value);
      if (!text.is_none()) {
        text_ += utf8(text);
      } else if (!value.is_none()) {
        const std::size_t row = words_.size() - 1;  // A missing value of pandas or NumPy.
        validity_[row / 8] &= static_cast<std::uint8_t>(~(1 << row % 8));
        ++null_count_;
      }
      words_.push_back(static_cast<std::int64_t>(text_.size()));
    }
    return "U";
  }

  std::vector<std::uint8_t> validity_;
  std::vector<std::int64_t> words_;  // The numbers, or the offsets of the texts.
  std::string text_;
  std::int64_t null_count_ = 0;
  const void* buffers_[3] = {};
};

struct Function {
  void call_with_rows(const ArrowSchema& schema, const ArrowArray& arguments, ArrowSchema& out_schema,
                      ArrowArray& out) const {
    nb::list rows;
    const std::shared_ptr<const ArrowArray> borrowed(std::shared_ptr<void>(), &arguments);
    append_rows(value_makers(schema, options.parameter_types), {borrowed, 0, arguments.length}, rows);
    ResultColumn::build(nb::cast<nb::list>(call(rows)), out_schema, out);
  }

  // The capsules borrow the arguments, so `call` copies them before the user's code sees them.
  void call_with_arrow(const ArrowSchema& schema, const ArrowArray& arguments, ArrowSchema& out_schema,
                       ArrowArray& out) const {
    Owned<ArrowSchema> lent_schema;
    Owned<ArrowArray> lent_arguments;
    share<ArrowSchema>(schema, nullptr, lent_schema);
    share<ArrowArray>(arguments, nullptr, lent_arguments);
    const nb::object capsules = call(to_capsule(lent_schema), to_capsule(lent_arguments));
    take_from_capsule(nb::object(capsules[0]), out_schema);
    take_from_capsule(nb::object(capsules[1]), out);
  }

  nb::object call;
  FunctionOptions options;
};

tiercel_error* call_function(void* context, const ArrowSchema* schema, const ArrowArray* arguments,
                             ArrowSchema* out_schema, ArrowArray* out) {
  const Function& function = *static_cast<const Function*>(context);
  return run_callback([&] {
    const auto call = function.options.takes_arrow ? &Function::call_with_arrow : &Function::call_with_rows;
    (function.*call)(*schema, *arguments, *out_schema, *out);
  });
}

}  // namespace

tiercel_arrow_producer producer_of(nb::handle source) {
  const auto estimated_rows = nb::cast<std::uint64_t>(source.attr("estimated_rows"));
  return {.context = nb::borrow(source).release().ptr(),
          .get_schema = get_schema,
          .scan = scan,
          .destroy = [](void* context) { tiercel_error_free(run_callback([&] { object_of(context).dec_ref(); })); },
          .estimated_rows = estimated_rows};
}

void create_function(tiercel_database* database, const char* name, nb::handle call, FunctionOptions options) {
  std::vector<const char*> types;
  for (const std::string& type : options.parameter_types) types.push_back(type.c_str());
  const tiercel_scalar_function function{
      .signature = {name, types.data(), types.size(), options.result_type.c_str()},
      .is_volatile = options.is_volatile,
      .sees_nulls = options.sees_nulls,
      .context = new Function{nb::borrow(call), options},
      .call = call_function,
      .destroy = [](void* context) {
        tiercel_error_free(run_callback([&] { delete static_cast<Function*>(context); }));
      }};
  const WithoutGil unlocked;
  check(tiercel_create_scalar_function(database, &function));
}

}  // namespace tiercel::python
