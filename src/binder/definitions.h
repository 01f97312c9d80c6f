// Binds CREATE and DROP.
#pragma once

#include "binder/environment.h"

namespace tiercel::binding {

BoundCreateTable bind_statement(const syntax::CreateTable& create, StatementState& statement);
BoundCreateView bind_statement(const syntax::CreateView& create, StatementState& statement);
BoundDrop bind_statement(const syntax::Drop& drop, StatementState& statement);

}  // namespace tiercel::binding
