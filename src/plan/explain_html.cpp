// A plan and its profile as a web page. Whatever comes from the statement or the data goes through escaped().
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "plan/explain.h"
#include "plan/timeline.h"

namespace tiercel {
namespace {

constexpr std::size_t kColorCount = 8;
constexpr std::size_t kMaxIndentedDepth = 24;
constexpr double kPoorEstimateFactor = 10;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tiercel query plan</title>
<style>
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --text: #1c2330; --dim: #5d6878; --line: #dde1e7;
  --track: #edf0f4; --time: #d9622b; --rows: #3274c9; --warning: #8a4b00; --warning-back: #ffefd1 }
@media (prefers-color-scheme: dark) { :root { --page: #12151b; --card: #1b2029; --text: #e4e8ef; --dim: #9aa5b5;
  --line: #323a48; --track: #272e3a; --time: #f08a55; --rows: #66a3ee; --warning: #ffcb7a; --warning-back: #443315 } }
.c0 { --c: #3f83d8 } .c1 { --c: #e58a2d } .c2 { --c: #2fa57c } .c3 { --c: #cf5c97 }
.c4 { --c: #8c6fdb } .c5 { --c: #b5a51f } .c6 { --c: #35b0c9 } .c7 { --c: #d9574f }
body { max-width: 76rem; margin: 0 auto; padding: 1.5rem; background: var(--page); color: var(--text);
  font: 14px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums }
h1 { font-size: 1.4rem; margin: 0 0 1rem } h2 { font-size: 1rem; margin: 0 0 .75rem }
section, header p { background: var(--card); border: 1px solid var(--line); border-radius: 8px; padding: 1rem }
section { margin-top: 1rem; overflow-x: auto }
header { display: flex; flex-wrap: wrap; gap: 1rem } header p { flex: 1 1 10rem; margin: 0; color: var(--dim) }
header b { display: block; font-size: 1.25rem; color: var(--text) }
a { color: inherit; text-decoration: none } a:hover { text-decoration: underline }
small, th, dt { color: var(--dim); font-weight: 400 }
.thread { display: flex; align-items: center; margin: 3px 0 } .thread > small { flex: 0 0 5rem }
.track { flex: 1; position: relative; height: 20px; background: var(--track); overflow: hidden }
.track i { position: absolute; height: 100%; min-width: 1px } .track i:hover { filter: brightness(1.2) }
.track i, li i { background-color: var(--c) }
.finish { background-image: repeating-linear-gradient(135deg, #fff7 0 2px, #fff0 2px 5px) }
.axis { flex: 1; display: flex } .axis small { flex: 2; text-align: center }
.axis :first-child { flex: 1; text-align: left } .axis :last-child { flex: 1; text-align: right }
ul { columns: 22rem; margin: .75rem 0 0; padding: 0; list-style: none } li { break-inside: avoid }
li i { display: inline-block; width: 12px; height: 12px; margin-right: .5em; vertical-align: -1px }
table { width: 100%; border-collapse: collapse } tr:target { background: var(--track) }
th, td { padding: 0 0 0 1.25rem; text-align: right; vertical-align: top; white-space: nowrap }
td { padding-top: .5rem; border-top: 1px solid var(--line) }
th:first-child, td:first-child { width: 100%; min-width: 20rem; padding: 0; text-align: left; white-space: normal }
td:first-child { background: repeating-linear-gradient(90deg, #0000 0 5px, var(--line) 5px 6px, #0000 6px 16px)
  0 0 / calc(var(--depth) * 16px) 100% no-repeat; padding: .5rem 0 .5rem calc(var(--depth) * 16px) }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 .75em; margin: .15rem 0 0; font-size: 12px }
dd { margin: 0; font-family: ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere;
  max-height: 9em; overflow-y: auto; unicode-bidi: isolate }
.bar { width: 8rem; height: 5px; margin: 4px 0 4px auto; background: var(--track) }
.bar i { display: block; height: 100% } .time i { background: var(--time) } .rows i { background: var(--rows) }
mark { padding: 1px 6px; border-radius: 4px; font-size: 12px; color: var(--warning); background: var(--warning-back) }
</style></head><body>
)";

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'') {
      out += fmt::format("&#{};", static_cast<int>(c));
    } else if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') {
      out += fmt::format("\\x{:02X}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  return out;
}

std::string duration(double seconds) {
  return seconds >= 1 ? fmt::format("{:.2f} s", seconds) : fmt::format("{:.2f} ms", std::fmax(seconds, 0) * 1000);
}

std::string count(double number) {
  if (!(number < 1e15)) return fmt::format("{:.1e}", number);
  std::string digits = fmt::format("{:.0f}", number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

double percent(double part, double whole) { return whole > 0 ? std::clamp(100 * part / whole, 0.0, 100.0) : 0; }

std::string bar(std::string_view kind, double part, double whole) {
  return fmt::format(R"(<div class="bar {}"><i style="width:{:.1f}%"></i></div>)", kind, percent(part, whole));
}

std::string misestimate(const Description& step) {
  if (!step.row_count || !step.estimated_rows) return "";
  const double ratio = std::max(*step.estimated_rows, 1.0) / std::max(static_cast<double>(*step.row_count), 1.0);
  const double factor = std::max(ratio, 1 / ratio);
  if (factor < kPoorEstimateFactor) return "";
  return fmt::format("<br><mark>{}× too {}</mark>", count(factor), ratio > 1 ? "high" : "low");
}

class Page {
 public:
  Page(const PlanDescription& plan, const Timeline* timeline)
      : plan_(plan), numbers_(operator_numbers(plan)), has_run_(timeline != nullptr) {
    if (!has_run_) return;
    wall_seconds_ = timeline->now();
    threads_ = timeline->spans();
    for (const Description& step : plan) {
      operator_seconds_ += step.seconds.value_or(0);
      most_rows_ = std::max(most_rows_, static_cast<double>(step.row_count.value_or(0)));
    }
    number_activities();
  }

  std::string html() const {
    std::string out(kHead);
    out += has_run_ ? "<h1>Query profile</h1>\n" + summary() + timeline() : "<h1>Query plan</h1>\n";
    out += "<section><h2>Operators</h2><table>\n<tr><th>Each takes the rows of those indented under it</th>";
    out +=
        has_run_ ? "<th>Time, all threads</th><th>Rows</th><th>Estimate</th></tr>\n" : "<th>Estimated rows</th></tr>\n";
    for (std::size_t i = 0; i < plan_.size(); ++i) out += operator_row(plan_[i], i + 1);
    return out + "</table></section></body></html>\n";
  }

 private:
  // In the order in which they began.
  void number_activities() {
    std::vector<TimeSpan> all;
    for (const std::vector<TimeSpan>& spans : threads_) all.insert(all.end(), spans.begin(), spans.end());
    std::ranges::sort(all, {}, &TimeSpan::begin);
    for (const TimeSpan& span : all) {
      if (activity_numbers_.emplace(span.activity, activities_.size()).second) activities_.push_back(span.activity);
    }
  }

  std::string name(const PlanNode* node, bool as_link) const {
    const auto found = numbers_.find(node);
    if (found == numbers_.end()) return "result";
    const Description& step = plan_[found->second - 1];
    std::string text = fmt::format("#{} {}", found->second, step.name);
    if (!as_link) return text;
    if (!step.details.empty() && step.details[0].first == "Table") text += " " + escaped(step.details[0].second);
    return fmt::format(R"(<a href="#op{}">{}</a>)", found->second, text);
  }

  std::string label(const Activity& activity, bool with_links) const {
    const std::string sink = name(activity.sink, with_links);
    return activity.source == nullptr ? sink + " finishes" : name(activity.source, with_links) + " → " + sink;
  }

  std::string style(const Activity& activity) const {
    return fmt::format("c{}{}", activity_numbers_.at(activity) % kColorCount,
                       activity.source == nullptr ? " finish" : "");
  }

  std::string summary() const {
    const auto slowest = std::ranges::max_element(plan_, {}, &Description::seconds);
    return fmt::format(
        "<header><p><b>{}</b>from start to end</p><p><b>{}</b>of work on {} thread{}</p>"
        "<p><b>{}</b>rows in the result</p><p><b><a href=\"#op{}\">{}</a></b>took {:.0f}% of the time</p></header>\n",
        duration(wall_seconds_), duration(operator_seconds_), threads_.size(), threads_.size() == 1 ? "" : "s",
        count(static_cast<double>(plan_[0].row_count.value_or(0))), slowest - plan_.begin() + 1, slowest->name,
        percent(slowest->seconds.value_or(0), operator_seconds_));
  }

  std::string timeline() const {
    std::string out = "<section><h2>Threads</h2>\n";
    for (std::size_t i = 0; i < threads_.size(); ++i) {
      out += fmt::format(R"(<div class="thread"><small>Thread {}</small><div class="track">)", i + 1);
      for (const auto& [activity, begin, end, morsel_count] : threads_[i]) {
        out += fmt::format(R"(<i class="{}" style="left:{:.2f}%;width:{:.2f}%" title="{}: {}, {} morsels"></i>)",
                           style(activity), percent(begin, wall_seconds_), percent(end - begin, wall_seconds_),
                           label(activity, false), duration(end - begin), morsel_count);
      }
      out += "</div></div>\n";
    }
    out += R"(<div class="thread"><small></small><div class="axis">)";
    for (int quarter = 0; quarter <= 4; ++quarter)
      out += "<small>" + duration(wall_seconds_ * quarter / 4) + "</small>";
    out += "</div></div><ul>\n";
    for (const Activity& activity : activities_) {
      out += fmt::format("<li><i class=\"{}\"></i>{}</li>\n", style(activity), label(activity, true));
    }
    return out + "</ul></section>\n";
  }

  std::string operator_row(const Description& step, std::size_t number) const {
    std::string out = fmt::format(R"(<tr id="op{0}"><td style="--depth:{1}"><b>{2}</b> <small>#{0}</small><dl>)",
                                  number, std::min(step.depth, kMaxIndentedDepth), step.name);
    for (const auto& [label, text] : step.details) {
      out += fmt::format("<dt>{}</dt><dd>{}</dd>", escaped(label),
                         label == "Spilled" ? "<mark>" + escaped(text) + "</mark>" : escaped(text));
    }
    out += "</dl></td>";
    if (has_run_) {
      out += "<td>";
      if (step.seconds) {
        out += fmt::format("{} <small>{:.0f}%</small>{}", duration(*step.seconds),
                           percent(*step.seconds, operator_seconds_), bar("time", *step.seconds, operator_seconds_));
      }
      out += "</td><td>";
      const auto rows = static_cast<double>(step.row_count.value_or(0));
      if (step.row_count) out += count(rows) + bar("rows", rows, most_rows_);
      out += "</td>";
    }
    return out + "<td>" + (step.estimated_rows ? count(*step.estimated_rows) : "") + misestimate(step) + "</td></tr>\n";
  }

  const PlanDescription& plan_;
  const std::unordered_map<const PlanNode*, std::size_t> numbers_;
  const bool has_run_;
  double wall_seconds_ = 0;
  double operator_seconds_ = 0;
  double most_rows_ = 0;
  std::vector<std::vector<TimeSpan>> threads_;
  std::vector<Activity> activities_;
  std::map<Activity, std::size_t> activity_numbers_;
};

}  // namespace

std::string plan_as_html(const PlanDescription& plan, const Timeline* timeline) { return Page(plan, timeline).html(); }

}  // namespace tiercel
