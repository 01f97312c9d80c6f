// The syntax tree of a whole statement.
#pragma once

#include "parser/control_syntax.h"
#include "parser/copy_syntax.h"
#include "parser/definition_syntax.h"
#include "parser/syntax.h"

namespace tiercel::syntax {

struct Statement {
  enum class Explain : std::uint8_t { kNo, kPlan, kAnalyze };
  enum class ExplainFormat : std::uint8_t { kText, kJson, kHtml };
  std::variant<QueryStatement, Definition, ChangeStatement, Set, Control, Execute, CopyFrom, CopyTo> node;
  Explain explain = Explain::kNo;
  ExplainFormat explain_format = ExplainFormat::kText;
};

}  // namespace tiercel::syntax
