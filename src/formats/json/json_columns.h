// Turns values, each known by its first token, into a vector. A builder for a nested type would find its parts' tokens,
// as FieldFinder does, and hand them to builders of its own.
#pragma once

#include <span>

#include "formats/json/json_options.h"
#include "formats/json/json_tokens.h"
#include "types/vector.h"

namespace tiercel::json {

// For one thread.
class ColumnBuilder {
 public:
  virtual ~ColumnBuilder() = default;
  // A value may be kNoToken. One that the type cannot hold throws a Flaw with kConversion.
  virtual Vector build(const Tokens& tokens, std::span<const Token> values, Arena& arena) = 0;
};

// Of a type that Shape infers. It takes any number of values, and only those that would lead to that type.
std::unique_ptr<ColumnBuilder> make_exact_builder(const Type& type, const TimeFormats& formats);
// Of any flat type. It takes up to kBatchRows values, and casts them. The options outlive both builders.
std::unique_ptr<ColumnBuilder> make_casting_builder(const Type& type, const Options& options, MemoryPool& memory);

}  // namespace tiercel::json
