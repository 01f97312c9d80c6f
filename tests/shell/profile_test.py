"""Reads the JSON and HTML forms of EXPLAIN back with real parsers."""

from __future__ import annotations

import json
import unittest
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from shell_test import output, run

TABLES = """
CREATE TABLE orders AS SELECT range AS id, range % 500 AS customer FROM range(300000);
CREATE TABLE customers AS SELECT range AS id, 'c' || range AS name FROM range(500);
"""
JOIN = "SELECT name, count(*) FROM orders JOIN customers c ON customer = c.id GROUP BY name ORDER BY 2, 1"
MARKUP = '</script><b>"&amp;\\ é'
QUOTED = '"' + MARKUP.replace('"', '""') + '"'
AWKWARD_TABLE = f"CREATE TABLE {QUOTED} AS SELECT range::VARCHAR AS {QUOTED} FROM range(9);"
AWKWARD_QUERY = f"SELECT min({QUOTED}) FROM {QUOTED} WHERE {QUOTED} || 'x' != '{MARKUP}\x01'"


def profile(statement: str, setup: str = TABLES, options: str = "ANALYZE, FORMAT json") -> Any:
    return json.loads(output(script=f"{setup} EXPLAIN ({options}) {statement}"))


def operators(top: Any) -> Iterator[Any]:
    yield top
    for child in top["children"]:
        yield from operators(child)


class Page(HTMLParser):
    def __init__(self, options: str, statement: str, setup: str) -> None:
        super().__init__()
        self.tags: list[tuple[str, dict[str, str | None]]] = []
        self.text = ""
        self.feed(output(script=f"{setup} EXPLAIN ({options}) {statement}"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data: str) -> None:
        self.text += data


class Profiles(unittest.TestCase):
    def test_json_has_the_operators_of_the_text(self) -> None:
        text = output(script=f"{TABLES} EXPLAIN (FORMAT text) {JOIN}")
        names = [line.split("  (")[0].lstrip("│├└─ ") for line in text.splitlines() if "  (~" in line]
        for options in ("FORMAT json", "analyze false, format 'JSON'"):
            plain = profile(JOIN, options=options)
            self.assertEqual([step["name"] for step in operators(plain["plan"])], names)
            self.assertEqual(list(plain), ["plan"])

    def test_spans_belong_to_operators_and_lie_within_the_run(self) -> None:
        measured = profile(JOIN)
        steps = {step["id"]: step for step in operators(measured["plan"])}
        self.assertEqual(steps[1]["rows"], 500)
        spans = [span for thread in measured["threads"] for span in thread]
        for span in spans:
            self.assertTrue(0 <= span["begin"] <= span["end"] <= measured["seconds"])
        sources = [steps[span["source"]] for span in spans if span["source"]]
        self.assertLessEqual({"orders", "customers"}, {step["extra_info"].get("Table") for step in sources})

    def test_a_change_is_the_top_operator(self) -> None:
        top = profile("DELETE FROM customers WHERE id < 7")["plan"]
        self.assertEqual((top["name"], top["rows"], len(top["children"])), ("DELETE", 7, 1))

    def test_many_pipelines_keep_the_timeline_small(self) -> None:
        union = " UNION ALL ".join(f"SELECT range + {i} FROM range(2)" for i in range(400))
        (spans,) = profile(union, setup="SET threads = 1;")["threads"]
        self.assertLessEqual(len(spans), 128)
        self.assertEqual(sum(span["morsels"] for span in spans), 400)

    def test_names_stay_text(self) -> None:
        steps = operators(profile(AWKWARD_QUERY, AWKWARD_TABLE)["plan"])
        self.assertIn(MARKUP, [step["extra_info"].get("Table") for step in steps])
        for options in ("FORMAT html", "ANALYZE, FORMAT html"):
            page = Page(options, AWKWARD_QUERY, AWKWARD_TABLE)
            self.assertIn(MARKUP, page.text)
            self.assertNotIn("\x01", page.text)
            for tag, attributes in page.tags:
                self.assertNotIn(tag, ("script", "link", "img"))
                self.assertTrue((attributes.get("href") or "#").startswith("#"))

    def test_other_options_are_refused_by_name(self) -> None:
        for sql, expected in (
            ("EXPLAIN (FORMAT yaml) SELECT 1", "text, json and html"),
            ("EXPLAIN (COSTS) SELECT 1", "ANALYZE and FORMAT"),
        ):
            self.assertIn(expected, run("-c", sql).stderr)


if __name__ == "__main__":
    unittest.main()
