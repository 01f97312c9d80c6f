// Collects the source of one kernel, and what the host must do for it: fill its parameters and answer its questions.
//
// No value from a query enters the source. Columns are computed where they are first used, and remembered to the end of
// that scope.
#pragma once

#include <cstring>
#include <functional>
#include <optional>

#include "gpu/codegen/flat_column.h"
#include "gpu/codegen/scalar.h"

namespace tiercel::gpu {

struct Parameter {
  std::size_t offset = 0;  // In PipelineArguments::parameters.
  std::function<void(Uploader&, void* target)> fill;
  bool varies = false;  // From one launch to the next.
};

// What the CPU does for a row on which the device has failed. It throws the error, if SQL has one for it.
struct DeferredOperation {
  std::vector<Type> operands;
  std::function<Value(std::span<const Value> operands, MemoryPool&)> evaluate;
};

struct GeneratedKernel {
  std::string source;
  std::vector<Parameter> parameters;
  std::vector<DeferredOperation> operations;
  bool may_stall = false;   // A row can end otherwise than kept or filtered.
  bool reads_text = false;  // Which takes loops.
};

class KernelWriter {
 public:
  using Definition = std::function<Scalar()>;

  // `forces_deferral` is for tests: rows for which the generated code has `forced` ask the CPU needlessly.
  KernelWriter(const ColumnTable& columns, bool forces_deferral)
      : columns_(columns), forces_deferral_(forces_deferral) {}

  const ColumnTable& columns() const { return columns_; }
  bool forces_deferral() const { return forces_deferral_; }
  GeneratedKernel& kernel() { return kernel_; }

  // Statements.

  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    append(format, fmt::make_format_args(arguments...));
  }
  void open(std::string_view header);
  void close(std::string_view suffix = "");
  std::string new_name();
  // Each declares a local, and returns its name.
  std::string let(std::string_view type, std::string_view value);
  std::string variable(std::string_view type, std::string_view value);
  // Ends the row with a verdict other than kept or filtered.
  void stall_if(std::string_view condition, std::string_view verdict);

  // Parameters. Each returns source text that reads one, as `type`.

  template <typename T>
  std::string constant(std::string_view type, T value) {
    return upload_once(type, [value](Uploader&) { return value; });
  }
  template <typename Make>
  std::string upload_once(std::string_view type, Make make) {
    using T = decltype(make(std::declval<Uploader&>()));
    const auto fill = [make](Uploader& uploader, void* target) {
      const T value = make(uploader);
      std::memcpy(target, &value, sizeof(T));
    };
    return add_parameter(type, sizeof(T), alignof(T), fill);
  }
  template <typename Read>
  std::string at_launch(std::string_view type, Read read) {
    std::string text = upload_once(type, [read](Uploader&) { return read(); });
    kernel_.parameters.back().varies = true;
    return text;
  }
  std::string integer(Form form, Int128 value);
  std::string text(std::string value);

  // Values.

  // A later definition replaces an earlier one.
  void define(ColumnId column, Definition definition);
  void define(ColumnId column, Scalar scalar);
  // In the form, and with the nullability, that the column's facts give it.
  Scalar column(ColumnId column);
  // Between integers that hold the value, or from codes to text.
  Scalar convert(const Scalar& scalar, Form form);
  // Row `row` of the ColumnView that `view` names. It is NULL, and nothing is read, unless `exists`.
  Scalar load(std::string_view view, const ColumnLayout& layout, std::string_view row,
              std::string_view exists = "true");

  std::optional<Scalar> recall(const Expression& expression) const;
  void remember(const ExprPtr& expression, const Scalar& scalar);

 private:
  struct Known {
    ExprPtr expression;  // Null for a column.
    ColumnId column{};
    Scalar scalar;
  };

  void append(fmt::string_view format, fmt::format_args arguments);
  std::string add_parameter(std::string_view type, std::size_t size, std::size_t alignment,
                            std::function<void(Uploader&, void*)> fill);

  const ColumnTable& columns_;
  bool forces_deferral_;
  GeneratedKernel kernel_;
  std::size_t parameter_bytes_ = 0;
  std::size_t name_count_ = 0;
  std::unordered_map<ColumnId, Definition> definitions_;
  std::vector<std::vector<Known>> scopes_ = {{}};
};

}  // namespace tiercel::gpu
