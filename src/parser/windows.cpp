// OVER, frames, and the WINDOW clause.
#include <algorithm>

#include "parser/grammar.h"

namespace tiercel::syntax {
namespace {

bool starts_frame(const Parser& parser) { return parser.is_any({"rows", "range", "groups"}); }

FrameBound parse_bound(Parser& parser, ExpressionPtr& offset) {
  if (parser.accept({"unbounded", "preceding"})) return FrameBound::kUnboundedPreceding;
  if (parser.accept({"unbounded", "following"})) return FrameBound::kUnboundedFollowing;
  if (parser.accept({"current", "row"})) return FrameBound::kCurrentRow;
  offset = parse_expression(parser);
  if (parser.accept("preceding")) return FrameBound::kPreceding;
  if (!parser.accept("following")) parser.fail("PRECEDING or FOLLOWING");
  return FrameBound::kFollowing;
}

FrameExclusion parse_exclusion(Parser& parser) {
  if (!parser.accept("exclude") || parser.accept({"no", "others"})) return FrameExclusion::kNoOthers;
  if (parser.accept({"current", "row"})) return FrameExclusion::kCurrentRow;
  if (parser.accept("group")) return FrameExclusion::kGroup;
  if (!parser.accept("ties")) parser.fail("CURRENT ROW, GROUP, TIES or NO OTHERS");
  return FrameExclusion::kTies;
}

Frame parse_frame(Parser& parser) {
  const std::uint32_t begin = parser.begin();
  Frame frame;
  FrameShape& shape = frame.shape;
  shape.unit = parser.is("rows") ? FrameUnit::kRows : parser.is("range") ? FrameUnit::kRange : FrameUnit::kGroups;
  parser.advance();
  const bool has_end = parser.accept("between");
  shape.start = parse_bound(parser, frame.start_offset);
  if (has_end) {
    parser.expect("and");
    shape.end = parse_bound(parser, frame.end_offset);
  }
  const auto fail = [&](std::string_view reason) {
    throw Error(ErrorCode::kSyntax, "a frame cannot {}", reason).at(parser.span_from(begin));
  };
  if (shape.start == FrameBound::kUnboundedFollowing) fail("start at UNBOUNDED FOLLOWING");
  if (shape.end == FrameBound::kUnboundedPreceding) fail("end at UNBOUNDED PRECEDING");
  if (shape.end < shape.start) fail("end before it starts");
  shape.exclusion = parse_exclusion(parser);
  return frame;
}

void parse_definition(Parser& parser, Window& window) {
  const std::uint32_t begin = parser.begin();
  const std::size_t windows_before = parser.unresolved_windows.size();
  parser.expect("(");
  if (parser.is_name() && !parser.is("partition") && !starts_frame(parser)) window.base_name = parser.take_name();
  if (parser.accept({"partition", "by"})) {
    do {
      window.partition_by.push_back(parse_expression(parser));
    } while (parser.accept(",") && !parser.is_any({")", "order"}));
  }
  if (parser.accept("order")) window.order_by = parse_call_order(parser);
  if (starts_frame(parser)) window.frame = parse_frame(parser);
  parser.expect(")");
  if (parser.unresolved_windows.size() != windows_before) {
    throw Error(ErrorCode::kSyntax, "window functions are not allowed in a window definition")
        .at(parser.span_from(begin));
  }
}

std::shared_ptr<const Window> find_window(const Select& select, std::string_view name) {
  const auto is_named = [&](const auto& window) { return equal_ignoring_case(window->name.text, name); };
  const auto found = std::ranges::find_if(select.windows, is_named);
  return found == select.windows.end() ? nullptr : *found;
}

void resolve(Window& window, const Select* select) {
  const Name& name = window.base_name;
  if (name.text.empty()) return;
  const std::shared_ptr<const Window> base = select ? find_window(*select, name.text) : nullptr;
  if (!base) throw Error(ErrorCode::kInvalidQuery, "window \"{}\" does not exist", name.text).at(name.span);
  if (base->frame && !window.is_reference) {
    throw Error(ErrorCode::kInvalidQuery, "cannot copy window \"{}\" because it has a frame clause", name.text)
        .at(name.span)
        .hint(fmt::format("to use it as it is, write OVER {} without parentheses", name.text));
  }
  const auto check_override = [&](bool overrides, std::string_view clause) {
    if (!overrides) return;
    throw Error(ErrorCode::kInvalidQuery, "cannot override the {} clause of window \"{}\"", clause, name.text)
        .at(name.span);
  };
  check_override(!window.partition_by.empty() && !base->partition_keys().empty(), "PARTITION BY");
  check_override(!window.order_by.empty() && !base->order_keys().empty(), "ORDER BY");
  const auto heir_or_base = [&](const std::shared_ptr<const Window>& inherited) {
    return inherited ? inherited : base;
  };
  if (window.partition_by.empty()) window.partition_source = heir_or_base(base->partition_source);
  if (window.order_by.empty()) window.order_source = heir_or_base(base->order_source);
  if (window.is_reference) window.frame_source = base;
}

}  // namespace

std::shared_ptr<const Window> parse_over(Parser& parser) {
  auto window = std::make_shared<Window>();
  window->is_reference = !parser.is("(");
  if (window->is_reference) {
    window->base_name = parser.expect_name("a window name");
  } else {
    parse_definition(parser, *window);
  }
  parser.unresolved_windows.push_back(window);
  return window;
}

void parse_window_clause(Parser& parser, Select& select) {
  do {
    auto window = std::make_shared<Window>();
    const Name& name = window->name = parser.expect_name("a window name");
    if (find_window(select, name.text)) {
      throw Error(ErrorCode::kInvalidQuery, "window \"{}\" is already defined", name.text).at(name.span);
    }
    parser.expect("as");
    parse_definition(parser, *window);
    resolve(*window, &select);
    select.windows.push_back(std::move(window));
  } while (parser.accept(",") && parser.is_name());
}

void resolve_windows(Parser& parser, std::size_t first, const Select* select) {
  for (std::size_t i = first; i < parser.unresolved_windows.size(); ++i) resolve(*parser.unresolved_windows[i], select);
  parser.unresolved_windows.resize(first);
}

}  // namespace tiercel::syntax
