// The grammar of COPY to and from files.
#pragma once

#include "parser/grammar.h"

namespace tiercel::syntax {

// After the word COPY.
Statement parse_copy(Parser& parser);

}  // namespace tiercel::syntax
