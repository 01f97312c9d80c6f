// Searches in plain text, and parts of it. None of them makes new bytes.
#include <algorithm>

#include "gpu/codegen/call_writer.h"
#include "types/text_pattern.h"

namespace tiercel::gpu {
namespace {

using enum Form;

Scalar write_like(CallWriter& call) {
  KernelWriter& writer = call.writer();
  const std::string text = call.as(0, kText);
  const Value* constant = call.constant(1);
  const std::optional<TextPattern> pattern =
      constant != nullptr ? TextPattern::from_like(constant->as_string()) : std::nullopt;
  if (!pattern) return call.result(fmt::format("like<false>({}, {})", text, call.as(1, kText)));

  const std::string rest = writer.variable("TextView", text);
  std::string matches = "true";
  const auto take = [&](std::string_view how, const std::string& part) {
    if (!part.empty()) matches += fmt::format(" && take_{}({}, {})", how, rest, writer.text(part));
  };
  take("prefix", pattern->prefix);
  take("suffix", pattern->suffix);
  for (const std::string& middle : pattern->middles) take("through", middle);
  return call.result(matches);
}

// The CPU folds the case of all that is not ASCII.
Scalar write_ilike(CallWriter& call) {
  const std::string text = call.as(0, kText);
  return call.checked_by_cpu(
      fmt::format("checked_if(is_ascii({0}) && is_ascii({1}), like<true>({0}, {1}))", text, call.as(1, kText)));
}

Scalar write_search(CallWriter& call, std::string_view how) {
  const std::string rest = call.writer().variable("TextView", call.as(0, kText));
  return call.result(fmt::format("take_{}({}, {})", how, rest, call.as(1, kText)));
}

// Only where no position counts from the end.
std::optional<Scalar> write_part(CallWriter& call, bool has_start) {
  const CallSite& site = call.site();
  const bool has_length = !has_start || call.argument_count() == 3;
  if ((has_start && site.range_of(1).min < 1) || (has_length && site.range_of(call.argument_count() - 1).min < 0)) {
    return std::nullopt;
  }
  const std::string text = call.as(0, kText);
  const std::string skipped = has_start ? fmt::format("wrapping_subtract({}, Int64(1))", call.as(1, kInt64)) : "0";
  const std::string length = has_length ? call.as(call.argument_count() - 1, kInt64) : text + ".size";
  return call.result(fmt::format("characters({}, {}, {})", text, skipped, length));
}

}  // namespace

std::optional<Scalar> write_text_function(CallWriter& call) {
  if (call.argument_count() == 0 || call.type_of(0) != TypeId::kVarchar) return std::nullopt;
  const std::string_view name = call.name();
  if (name == "substring" || name == "left") return write_part(call, /*has_start=*/name == "substring");
  if (name == "length") return call.result(fmt::format("count_characters({})", call.as(0, kText)));
  if (name == "strlen") return call.result(call.as(0, kText) + ".size");
  if (call.argument_count() != 2 || call.type_of(1) != TypeId::kVarchar) return std::nullopt;
  if (name == "like") return write_like(call);
  if (name == "ilike") return write_ilike(call);
  if (name == "contains") return write_search(call, "through");
  if (name == "starts_with") return write_search(call, "prefix");
  if (name == "ends_with") return write_search(call, "suffix");
  return std::nullopt;
}

}  // namespace tiercel::gpu
