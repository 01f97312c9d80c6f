// One call that is being written. The families of functions share it.
#pragma once

#include "functions/scalar_function.h"
#include "gpu/codegen/kernel_writer.h"

namespace tiercel::gpu {

class CallWriter {
 public:
  CallWriter(KernelWriter& writer, const ExprPtr& expression);

  KernelWriter& writer() const { return writer_; }
  const CallSite& site() const { return site_; }
  // Empty for a cast.
  std::string_view name() const { return function_name(*expression_); }
  std::string_view core() const { return site_.function->core; }
  std::size_t argument_count() const { return site_.arguments.size(); }
  const Type& type_of(std::size_t argument) const { return site_.arguments[argument].type; }
  // Null unless the argument is a constant other than NULL.
  const Value* constant(std::size_t argument) const;
  // That of the result.
  Form form() const { return form_of(site_.type, site_.facts); }

  // The first use of an argument writes it. The result is NULL if one that was used is.
  const Scalar& argument(std::size_t index);
  std::string as(std::size_t index, Form form);

  // A result that cannot fail.
  Scalar result(std::string_view value, std::string_view also_valid = "true");
  // The value of a core::Checked. A failure is NULL in a TRY_CAST, and otherwise goes to the CPU.
  Scalar checked(std::string_view outcome);
  // The same, for a core::Checked<Int128> that must lie within the result's type.
  Scalar checked_within_type(std::string_view outcome);
  // Has the CPU evaluate the call wherever the outcome is a failure, even if SQL has no error there.
  Scalar checked_by_cpu(std::string_view outcome);

 private:
  std::string valid() const;

  KernelWriter& writer_;
  ExprPtr expression_;
  CallSite site_;
  std::vector<std::optional<Scalar>> arguments_;
};

// Each gives nothing, having written nothing, for a call that is not of its family.
std::optional<Scalar> write_cast(CallWriter& call);
std::optional<Scalar> write_arithmetic(CallWriter& call);
std::optional<Scalar> write_date_function(CallWriter& call);
std::optional<Scalar> write_text_function(CallWriter& call);

}  // namespace tiercel::gpu
