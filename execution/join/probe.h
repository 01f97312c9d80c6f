// The streams that turn a join's matches into its rows.
#pragma once

#include "execution/join/join_table.h"
#include "execution/join/probe_history.h"

namespace tiercel {

// The rows that come of each probe batch. With a history, the table is one of several chunks, and not of an ASOF join.
std::unique_ptr<BatchStream> open_probe(BatchStream& input, const JoinSpec& spec, const JoinTable& table,
                                        QueryContext& context, ProbeHistory* history = nullptr);

// The build rows that the kind yields after all probes. A morsel is a chunk of them.
std::unique_ptr<Source> make_build_row_source(const JoinSpec& spec, const JoinTable& table, QueryContext& context);

// The error of a JoinKind::kSingle.
[[noreturn]] void throw_second_match();

}  // namespace tiercel
