#include "formats/option_values.h"

#include <limits>

#include "common/ascii.h"
#include "common/error.h"
#include "parser/grammar.h"
#include "types/text.h"

namespace tiercel {

void throw_bad_option(const NamedArgument& option, std::string_view expected) {
  throw Error(ErrorCode::kInvalidArgument, "the option \"{}\" takes {}, not {}", option.name, expected,
              option.value.to_sql());
}

const std::string& option_text(const NamedArgument& option) {
  if (option.value.is_null() || option.value.type() != TypeId::kVarchar) throw_bad_option(option, "text");
  return option.value.as_string();
}

bool option_boolean(const NamedArgument& option) {
  bool result = false;
  if (!parse_boolean(option.value.to_string(), result)) throw_bad_option(option, "true or false");
  return result;
}

std::int64_t option_integer(const NamedArgument& option, std::int64_t min) {
  const IntegerRange allowed{min, std::numeric_limits<std::int64_t>::max()};
  if (option.value.is_null() || !option.value.type().is_integer() || !allowed.contains(option.value.as_integral())) {
    throw_bad_option(option, fmt::format("an integer from {} up", min));
  }
  return static_cast<std::int64_t>(option.value.as_integral());
}

std::vector<std::string> option_texts(const NamedArgument& option) {
  if (option.value.is_null() || option.value.type().id() != TypeId::kList) return {option_text(option)};
  std::vector<std::string> texts;
  for (Value& item : option.value.elements()) texts.push_back(option_text({option.name, std::move(item)}));
  return texts;
}

Type option_type(const NamedArgument& option) {
  const std::string& name = option_text(option);
  try {
    syntax::Parser parser(name);
    Type type = syntax::parse_type(parser).type;
    if (parser.at_end()) return type;
  } catch (const Error& error) {  // Its position would be in the name, and not in the statement.
    if (error.code() == ErrorCode::kInterrupted) throw;
  }
  throw_bad_option(option, "the name of a type");
}

std::size_t option_choice(const NamedArgument& option, std::initializer_list<std::string_view> choices) {
  std::string listed;
  for (const std::string_view& choice : choices) {
    if (equal_ignoring_case(option.value.to_string(), choice))
      return static_cast<std::size_t>(&choice - choices.begin());
    listed += fmt::format("{}'{}'", listed.empty() ? "" : ", ", choice);
  }
  throw_bad_option(option, "one of " + listed);
}

Schema option_columns(const NamedArgument& option) {
  const Type& type = option.value.type();
  if (option.value.is_null() || type.id() != TypeId::kStruct || type.is_tuple()) {
    throw_bad_option(option, "names with their types, as in {id: 'BIGINT'}");
  }
  Schema columns = type.fields();
  const std::vector<Value> type_names = option.value.elements();
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i].type = option_type({option.name, type_names[i]});
  return columns;
}

}  // namespace tiercel
