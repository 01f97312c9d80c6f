// Binds COPY to and from files.
#pragma once

#include "binder/environment.h"
#include "parser/copy_syntax.h"

namespace tiercel::binding {

// Throws kPermission if enable_external_access is off. `subject` is the function or statement that wants files.
void require_external_access(const BindContext& context, std::string_view subject);

BoundChange bind_statement(const syntax::CopyFrom& copy, StatementState& statement);
BoundCopy bind_statement(const syntax::CopyTo& copy, StatementState& statement);

}  // namespace tiercel::binding
