// unnest(), and range() and generate_series() with arguments that are not known until the query runs.
#pragma once

#include <optional>

#include "binder/environment.h"

namespace tiercel::binding {

// Nothing for another function, or if no argument has a column or a subquery.
std::optional<Relation> bind_lateral_series(const syntax::TableCall& call, const Environment& environment);

}  // namespace tiercel::binding
