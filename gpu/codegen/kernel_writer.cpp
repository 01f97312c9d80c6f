#include "gpu/codegen/kernel_writer.h"

#include <iterator>

#include "common/system.h"
#include "gpu/device/pipeline_arguments.h"

namespace tiercel::gpu {
namespace {

// Beyond this, compiling takes many seconds and registers spill.
constexpr std::size_t kMaxSourceBytes = std::size_t{128} << 10;

}  // namespace

void KernelWriter::append(fmt::string_view format, fmt::format_args arguments) {
  std::string& source = kernel_.source;
  if (source.size() > kMaxSourceBytes) throw NotOnDevice("so long a pipeline");
  source.append(2 * (scopes_.size() - 1), ' ');
  fmt::vformat_to(std::back_inserter(source), format, arguments);
  source += '\n';
}

void KernelWriter::open(std::string_view header) {
  line("{} {{", header);
  scopes_.emplace_back();
}

void KernelWriter::close(std::string_view suffix) {
  scopes_.pop_back();
  line("}}{}", suffix);
}

std::string KernelWriter::new_name() { return fmt::format("v{}", name_count_++); }

std::string KernelWriter::let(std::string_view type, std::string_view value) {
  return variable(fmt::format("const {}", type), value);
}

std::string KernelWriter::variable(std::string_view type, std::string_view value) {
  std::string name = new_name();
  line("{} {} = {};", type, name, value);
  return name;
}

void KernelWriter::stall_if(std::string_view condition, std::string_view verdict) {
  kernel_.may_stall = true;
  line("if ({}) return Verdict::{};", condition, verdict);
}

std::string KernelWriter::add_parameter(std::string_view type, std::size_t size, std::size_t alignment,
                                        std::function<void(Uploader&, void*)> fill) {
  const std::size_t offset = (parameter_bytes_ + alignment - 1) / alignment * alignment;
  parameter_bytes_ = offset + size;
  if (parameter_bytes_ > kParameterBytes) throw NotOnDevice("a pipeline with so many constants and columns");
  kernel_.parameters.push_back({offset, std::move(fill)});
  return fmt::format("parameter<{}>(arguments, {})", type, offset);
}

std::string KernelWriter::integer(Form form, Int128 value) {
  if (form == Form::kInt128) return constant("Int128", value);
  if (form == Form::kInt64) return constant("Int64", static_cast<std::int64_t>(value));
  return constant("Int32", static_cast<std::int32_t>(value));
}

std::string KernelWriter::text(std::string value) {
  return upload_once("TextView", [value = std::move(value)](Uploader& uploader) { return uploader.text(value); });
}

void KernelWriter::define(ColumnId column, Definition definition) {
  definitions_[column] = std::move(definition);
  for (std::vector<Known>& scope : scopes_) {
    std::erase_if(scope, [&](const Known& known) { return !known.expression && known.column == column; });
  }
}

void KernelWriter::define(ColumnId column, Scalar scalar) {
  define(column, [scalar = std::move(scalar)] { return scalar; });
}

Scalar KernelWriter::column(ColumnId column) {
  check_stack_space();
  for (const std::vector<Known>& scope : scopes_) {
    for (const Known& known : scope) {
      if (!known.expression && known.column == column) return known.scalar;
    }
  }
  const ColumnInfo& info = columns_[column];
  const Form form = form_of(info.type, info.facts);
  Scalar scalar = definitions_.at(column)();
  if (form == Form::kCode && scalar.dictionary != info.facts.dictionary.get()) {
    throw NotOnDevice("a change of dictionary");
  }
  scalar = convert(scalar, form);
  if (!info.facts.nullable) scalar.valid = "true";
  scopes_.back().push_back({nullptr, column, scalar});
  return scalar;
}

Scalar KernelWriter::convert(const Scalar& scalar, Form form) {
  kernel_.reads_text |= form == Form::kText;
  if (scalar.form == form) return scalar;
  if (scalar.valid == "false") return null_scalar(form);
  if (is_integer(scalar.form) && is_integer(form)) return {form, cast_to(form, scalar.value), scalar.valid};

  TIERCEL_CHECK(scalar.form == Form::kCode && form == Form::kText);
  const std::string entries = upload_once(
      "ColumnView", [dictionary = scalar.dictionary](Uploader& uploader) { return uploader.entries(*dictionary); });
  return {form, load(entries, {.lane = Lane::kString, .nullable = false}, scalar.value).value, scalar.valid};
}

Scalar KernelWriter::load(std::string_view view, const ColumnLayout& layout, std::string_view row,
                          std::string_view exists) {
  const Form form = form_of(layout);
  const Scalar stored = {form, fmt::format("{}.get<{}>({})", view, type_name(layout.lane), row), std::string(exists)};
  Scalar scalar = {form, let(type_name(form), stored.or_zero()), stored.valid, layout.dictionary};
  if (layout.nullable) scalar.valid = let("bool", fmt::format("{} && {}.is_valid({})", exists, view, row));
  return scalar;
}

std::optional<Scalar> KernelWriter::recall(const Expression& expression) const {
  for (const std::vector<Known>& scope : scopes_) {
    for (const Known& known : scope) {
      if (known.expression && same_expression(*known.expression, expression)) return known.scalar;
    }
  }
  return std::nullopt;
}

void KernelWriter::remember(const ExprPtr& expression, const Scalar& scalar) {
  scopes_.back().push_back({expression, {}, scalar});
}

}  // namespace tiercel::gpu
