"""Drives the shell that $TIERCEL_SHELL names as a user would: by flags, pipes, files and a terminal."""

from __future__ import annotations

import csv
import io
import json
import os
import pty
import select
import signal
import subprocess
import tempfile
import termios
import unittest
from pathlib import Path

SHELL = os.environ.get("TIERCEL_SHELL", "build/release/tiercel")
TIMEOUT_SECONDS = 120
AWKWARD_TEXT = 'a,"b"\n\\ | é\t'
ENDLESS_QUERY = "SELECT sum(range % 7) FROM range(1000000000000);"

GROUPING_AND_JOIN_SCRIPT = """
CREATE TABLE sales AS SELECT range AS id, (range % 20)::INTEGER AS region, (range % 50000)::INTEGER AS user_id,
    (random()*1000)::INTEGER AS amount FROM range(400000);
CHECKPOINT;
CREATE TABLE orders AS SELECT range AS id, range % 5000 AS customer_id, (random()*100)::INTEGER AS amount
    FROM range(200000);
CREATE TABLE customers AS SELECT range AS id, ('cust_' || range) AS name FROM range(5000);
.timer on
SELECT region, sum(amount) FROM sales GROUP BY region;
SELECT user_id, sum(amount) FROM sales GROUP BY user_id;
EXPLAIN SELECT region, sum(amount) FROM sales GROUP BY region;
EXPLAIN SELECT o.id, c.name FROM orders o JOIN customers c ON o.customer_id = c.id;
SET threads = 1;
EXPLAIN ANALYZE SELECT count(*) FROM orders o JOIN customers c ON o.customer_id = c.id;
"""


def run(*arguments: str, script: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [SHELL, *arguments], input=script, capture_output=True, encoding="utf-8", timeout=TIMEOUT_SECONDS, check=False
    )


def output(*arguments: str, script: str = "") -> str:
    process = run(*arguments, script=script)
    assert process.returncode == 0, process.stderr
    return process.stdout


class Printing(unittest.TestCase):
    def test_a_table_lines_up_wide_and_control_characters(self) -> None:
        self.assertEqual(
            output("-c", "FROM (VALUES ('日本語です', 1), ('e\u0301\x1b', NULL)) t(word, n)").splitlines(),
            [
                "┌────────────┬─────────┐",
                "│ word       │       n │",
                "│ VARCHAR    │ INTEGER │",
                "├────────────┼─────────┤",
                "│ 日本語です │       1 │",
                "│ e\u0301\\x1B      │    NULL │",
                "└────────────┴─────────┘",
                "2 rows",
            ],
        )

    def test_a_long_table_keeps_its_first_and_last_rows(self) -> None:
        for count in (5, 6, 2049, 1_000_001):
            lines = output("-noheader", "-c", ".maxrows 4", "-c", f"FROM range({count})").splitlines()
            self.assertEqual([line.strip("│ ") for line in lines[1:6]], ["0", "1", "·", f"{count - 2}", f"{count - 1}"])
            self.assertEqual(lines[-1], f"{count} rows (4 shown)")

    def test_zones_are_bars_in_the_order_of_the_type(self) -> None:
        script = """
            ATTACH ':memory:' AS small (ROW_GROUP_SIZE 2048);
            CREATE TABLE small."a t" AS SELECT CASE WHEN range < 4096 THEN range + 8000 END AS "N 1" FROM range(4097);
            .zones small."a t" "n 1"
            """
        self.assertEqual(
            output(script=script).splitlines()[-3:],
            [
                f"    0      2048 rows  {'█' * 20}{'·' * 20}  8000 … 10047",
                f"    1      2048 rows  {'·' * 20}{'█' * 20}  10048 … 12095",
                "    2         1 rows  no bounds",
            ],
        )

    def test_csv_reads_back(self) -> None:
        text = output("-csv", "-c", f"""SELECT '{AWKWARD_TEXT}' AS "x,y", '' AS e, NULL AS n""")
        self.assertEqual(list(csv.reader(io.StringIO(text))), [["x,y", "e", "n"], [AWKWARD_TEXT, "", ""]])
        self.assertTrue(text.endswith(',"",\n'))

    def test_json_reads_back(self) -> None:
        sql = f"SELECT '{AWKWARD_TEXT}' s, -0.5::DECIMAL(2,2) d, '-inf'::DOUBLE f, true b, NULL n FROM range(2)"
        row = {"s": AWKWARD_TEXT, "d": -0.5, "f": "-inf", "b": True, "n": None}
        self.assertEqual(json.loads(output("-json", "-c", sql)), [row, row])
        self.assertEqual(json.loads(output("-json", "-c", "FROM range(0)")), [])

    def test_nested_values_are_real_json(self) -> None:
        for sql, expected in (
            ("[1, NULL, 3]", [1, None, 3]),
            ("NULL::INTEGER[]", None),
            ("[[], ['NULL', 'a\", b'], NULL]", [[], ["NULL", 'a", b'], None]),
            (
                "{'a b': [0.5, NULL], 'd': DATE '2024-02-29', 't': true}",
                {"a b": [0.5, None], "d": "2024-02-29", "t": True},
            ),
            ("MAP {1: {'x': 'y'}, 2: NULL}", {"1": {"x": "y"}, "2": None}),
            ("[[1, 2], [3, 4]]::DOUBLE[2][]", [[1, 2], [3, 4]]),
            ("[1e300, 0.1, 'nan']::DOUBLE[]", [1e300, 0.1, "nan"]),
            ("(1, 'x')", {"element1": 1, "element2": "x"}),
            ("['b'::ENUM('a', 'b')]", ["b"]),
            ("7::UNION(s VARCHAR, n INTEGER)", {"n": 7}),
        ):
            with self.subTest(sql):
                self.assertEqual(json.loads(output("-json", "-c", f"SELECT {sql} AS v")), [{"v": expected}])

    def test_a_spreadsheet_gets_no_formula(self) -> None:
        text = output("-spreadsheet", "-c", """SELECT '=1+1' AS "@a", ' -2' AS b, -3 AS c, 'x;=4' AS d""")
        self.assertEqual(text, """"'@a","b","c","d"\n"'=1+1","' -2",-3,"x;=4"\n""")

    def test_null_is_told_from_text_that_looks_like_it(self) -> None:
        self.assertEqual(output("-csv", "-noheader", "-c", ".nullvalue NA", "-c", "SELECT NULL, 'NA'"), 'NA,"NA"\n')

    def test_an_emoji_of_several_code_points_takes_two_cells(self) -> None:
        for emoji in ("👩\u200d💻", "👍🏽", "🇫🇷", "❤\ufe0f"):
            self.assertEqual(output("-noheader", "-c", f"SELECT '{emoji}'").splitlines()[0], "┌────┐")

    def test_an_error_escapes_names_and_marks_wide_ones(self) -> None:
        lines = run("-c", 'SELECT 1 AS 日本, "a\x1b\u202e"').stderr.splitlines()
        name = '"a\\x1B\\xE2\\x80\\xAE"'
        self.assertIn(name, lines[0])
        self.assertEqual(lines[1:3], [f"  1 | SELECT 1 AS 日本, {name}", f"    | {' ' * 18}{'^' * len(name)}"])

    def test_markdown_streams_whole_values(self) -> None:
        lines = output("-markdown", "-c", "SELECT range AS a_b, '_x_' AS s FROM range(12000)").splitlines()
        self.assertEqual((len(lines), lines[0], lines[-1]), (12002, "| a_b | s     |", "| 11999 | \\_x\\_ |"))

    def test_markdown_escapes_bars(self) -> None:
        self.assertEqual(
            output("-markdown", "-c", "SELECT 'a|b' AS s, 10 AS n"), "| s    |  n |\n|------|---:|\n| a\\|b | 10 |\n"
        )

    def test_a_full_disk_is_an_error(self) -> None:
        with open("/dev/full", "w") as full:
            process = subprocess.run([SHELL, "-c", "SELECT 1"], stdout=full, stderr=subprocess.DEVNULL, check=False)
        self.assertEqual(process.returncode, 1)


class Scripts(unittest.TestCase):
    def test_groupings_joins_and_their_plans(self) -> None:
        text = output(script=GROUPING_AND_JOIN_SCRIPT)
        for expected in ("20 rows", "50000 rows (40 shown)", "HASH_GROUP_BY", "Groups", "Aggregates", "HASH_JOIN"):
            self.assertIn(expected, text)
        self.assertEqual(text.count("Build Side: customers"), 2)
        self.assertEqual(text.count("Probe Side: orders"), 2)
        self.assertEqual(text.count("Run Time"), 6)

    def test_statements_span_lines_and_share_them(self) -> None:
        script = "\ufeff-- a comment;\n.mode csv\n.headers off\nSELECT 'a;\n.quit'; SELECT\n.5 + 1;\nSELECT 3"
        self.assertEqual(output(script=script), '"a;\n.quit"\n1.5\n3\n')

    def test_files_nest_and_quit_ends_them_all(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            inner, outer = Path(folder, "an inner.sql"), Path(folder, "outer.sql")
            inner.write_text("SELECT 1;\r\n.quit\r\n")
            outer.write_text(f".read '{inner}'\nSELECT 2;")
            self.assertEqual(output("-csv", "-noheader", "-f", str(outer), "-c", "SELECT 3"), "1\n")
            inner.write_text(f".read '{inner}'")
            self.assertIn("nested more than", run("-f", str(inner)).stderr)

    def test_a_script_stops_at_its_first_error(self) -> None:
        process = run("-csv", "-noheader", script="SELECT 1;\nSELECT missing;\nSELECT 2;")
        self.assertEqual((process.returncode, process.stdout), (1, "1\n"))
        self.assertIn("^^^^^^^", process.stderr)

    def test_mistakes_are_named(self) -> None:
        for arguments, expected in (
            (["-c", ".nonsense"], "no command"),
            (["-c", ".mode xml"], "xml"),
            (["-c", ".zones t"], "a table and a column"),
            (["-c", "CREATE TABLE t (a DATE)", "-c", ".zones t b"], "no column b"),
            (["-c", ".timer maybe"], "on or off"),
            (["-c", "SELECT 'open"], "syntax"),
            (["-c", ".once"], "takes a file"),
            (["-c", ".output |sort"], "no command"),
            (["-c", ".output missing/out.csv"], "missing/out.csv"),
            (["-c", "BEGIN", "-c", ".open"], "open transaction"),
            (["-f", "missing.sql"], "missing.sql"),
            (["-f", "."], "cannot read"),
            (["missing/sales.db"], "missing/sales.db"),
            (["-readonly"], "read-only"),
            (["-nonsense"], "usage"),
        ):
            process = run(*arguments)
            self.assertGreater(process.returncode, 0)
            self.assertIn(expected, process.stderr)


class Files(unittest.TestCase):
    DEFINITIONS = (
        "CREATE SCHEMA s;\n"
        "CREATE SEQUENCE ids INCREMENT BY 1 MINVALUE 1 MAXVALUE 99 START 7 NO CYCLE;\n"
        "CREATE TABLE t(id INTEGER DEFAULT(nextval('ids')) PRIMARY KEY, CONSTRAINT small CHECK((id < 50)));\n"
        'CREATE TABLE s."order"(id INTEGER NOT NULL, FOREIGN KEY (id) REFERENCES t(id) ON DELETE CASCADE);\n'
        'CREATE UNIQUE INDEX i ON s."order"(id);\n'
        "CREATE VIEW v (n) AS FROM t;\n"
    )

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name, "sales.tiercel")

    def test_definitions_and_rows_outlast_the_process(self) -> None:
        output(str(self.path), script=self.DEFINITIONS + "INSERT INTO t DEFAULT VALUES; BEGIN; DELETE FROM t;")
        self.assertEqual(output(str(self.path), "-c", ".schema"), self.DEFINITIONS)
        self.assertEqual(output(str(self.path), "-c", ".schema V"), "CREATE VIEW v (n) AS FROM t;\n")
        self.assertEqual(output(str(self.path), "-c", ".tables"), "s.order\nt\nv\n")
        self.assertEqual(output(str(self.path), "-readonly", "-csv", "-c", "FROM v"), "n\n7\n")

    def test_results_go_to_files_and_databases_change(self) -> None:
        once, rest = self.path.with_name("once.csv"), self.path.with_name("the rest.csv")
        script = f"""
            .open {self.path}
            CREATE TABLE t AS SELECT 1;
            .once {once}
            FROM t; SELECT 2;
            .output '{rest}'
            SELECT 3; SELECT 4;
            .output
            .open
            .tables
            .open --readonly {self.path}
            .tables
            """
        self.assertEqual(output("-csv", "-noheader", script=script), "2\nt\n")
        self.assertEqual((once.read_text(), rest.read_text()), ("1\n", "3\n4\n"))

    def test_readonly_neither_creates_nor_changes_a_file(self) -> None:
        self.assertEqual(run(str(self.path), "-readonly", "-c", "SELECT 1").returncode, 1)
        self.assertFalse(self.path.exists())
        output(str(self.path), script=self.DEFINITIONS)
        before = self.path.read_bytes()
        self.assertIn("read-only", run(str(self.path), "-readonly", "-c", "DROP VIEW v").stderr)
        self.assertEqual(self.path.read_bytes(), before)

    def test_the_integrity_check_finds_damage_that_opening_does_not(self) -> None:
        output(str(self.path), "-c", "CREATE TABLE t AS SELECT random() FROM range(100000)")
        check = (str(self.path), "-csv", "-noheader", "-c", "PRAGMA integrity_check")
        self.assertEqual(output(*check), "ok\n")
        content = bytearray(self.path.read_bytes())
        content[len(content) // 2] ^= 1
        self.path.write_bytes(content)
        self.assertIn("damaged", output(*check))


class Terminal(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.history = Path(folder.name, "history")
        self.start()

    def start(self, **variables: str) -> None:
        self.terminal, far_end = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        termios.tcsetwinsize(self.terminal, (24, 100))
        environment = os.environ | {"TERM": "dumb", "LC_ALL": "C.UTF-8", "NO_COLOR": ""}
        environment |= {"TIERCEL_HISTORY": str(self.history)} | variables
        # In a session of its own, because libedit passes a signal on to its whole process group.
        self.shell = subprocess.Popen(
            [SHELL], stdin=far_end, stdout=far_end, stderr=far_end, env=environment, start_new_session=True
        )
        self.addCleanup(self.shell.wait)
        self.addCleanup(self.shell.kill)
        os.close(far_end)
        self.read_until("tiercel> ")

    def read_until(self, text: str, interrupting: bool = False) -> str:
        """A Ctrl-C that comes too early rightly does nothing, so `interrupting` repeats it."""
        seen = b""
        for _ in range(TIMEOUT_SECONDS * 20):
            while select.select([self.terminal], [], [], 0.05)[0]:
                seen += os.read(self.terminal, 4096)
            if text.encode() in seen:
                return seen.decode()
            if interrupting:
                self.shell.send_signal(signal.SIGINT)
        self.fail(f"no {text!r} in {seen!r}")

    def enter(self, line: str, until: str) -> str:
        os.write(self.terminal, f"{line}\n".encode())
        return self.read_until(until)

    def press(self, keys: str, until: str) -> str:
        os.write(self.terminal, keys.encode())
        return self.read_until(until)

    def test_tab_completes_names(self) -> None:
        self.enter(
            """CREATE TABLE planets AS SELECT 111 AS "Mean Größe", 2 AS moons_a, 3 AS moons_b; SELECT 4 * 11;""", "44"
        )
        self.press("SELEC\t", until="SELECT")
        self.press(" greates\t", until="greatest")
        self.press('("mea\t', until='Größe"')
        self.press(") * moo\t", until="ns_")
        self.press("\t", until="moons_a  moons_b")
        self.press("b FROM plane\t", until="planets")
        self.enter(";", until="333")
        self.press(".maxr\t", until="ows")

    def test_a_pasted_tab_stays(self) -> None:
        self.enter("SELECT length('sel\t') * 111;", until="444")

    def test_earlier_lines_can_be_edited_and_outlast_the_process(self) -> None:
        up, down, end_of_all = "\x1b[A", "\x1b[B", "\x05"
        self.enter("SELECT 111\n* 3", until="..> * 3")
        self.enter(f"{up}{up}\x04\x04\x04\x04\x04\x04SELECT 2 *{down}{end_of_all};", until="666")
        self.assertEqual(self.history.stat().st_mode & 0o077, 0)
        self.start()
        self.enter(up, until="666")

    def test_errors_have_colors_unless_they_are_turned_off(self) -> None:
        self.start(TERM="xterm")
        self.assertIn("\x1b[1;31mmissing\x1b[0m", self.enter("SELECT missing;", until="^^^"))
        self.start(TERM="xterm", NO_COLOR="1")
        self.assertNotIn("\x1b[1;31m", self.enter("SELECT missing;", until="^^^"))

    def test_a_long_query_shows_its_progress(self) -> None:
        self.enter(ENDLESS_QUERY, until="░")
        self.assertRegex(self.read_until("interrupted", interrupting=True), r"\r +\rerror")

    def test_no_mode_lets_data_steer_the_terminal(self) -> None:
        self.enter(".mode csv", until="tiercel> ")
        self.enter("SELECT chr(27) || '[2J';", until="\\x1B[2J")

    def test_a_wide_table_loses_its_middle_columns(self) -> None:
        columns = ", ".join(f"{i} AS c{i}" for i in range(30))
        rows = [line for line in self.enter(f"SELECT {columns};", until="30 columns").splitlines() if "│" in line]
        self.assertLessEqual(max(map(len, rows)), 100)
        self.assertRegex(rows[0], "c0 .* … .* c29")

    def test_it_goes_on_after_errors_and_ctrl_c(self) -> None:
        self.enter("SELECT missing;", until="unknown_column")
        self.enter(f"SELECT 111 * 3; {ENDLESS_QUERY}", until="333")
        self.read_until("interrupted", interrupting=True)
        self.enter("SELECT 'abandoned", until="..> ")
        self.read_until("tiercel> ", interrupting=True)
        self.enter("SELECT 111 * 7;", until="777")
        os.write(self.terminal, b".quit\n")
        self.assertEqual(self.shell.wait(TIMEOUT_SECONDS), 0)

    def test_the_history_leaves_out_credentials(self) -> None:
        self.enter("SELECT 111 * 3;", until="333")
        self.enter("CREATE SECRET (TYPE s3,", until="..> ")
        self.enter("KEY_ID 'id', SECRET 'hunter2');", until="tiercel> ")
        self.enter("SELECT 'password=hunter2' AS dsn, 111 * 7;", until="777")
        previous = "\x10"
        self.assertNotIn("hunter2", self.enter(previous * 2, until="333"))
        self.assertNotIn("hunter2", self.history.read_text())

    def test_a_table_is_cut_to_the_width(self) -> None:
        rows = [line for line in self.enter("SELECT repeat('x', 500) AS s;", until="┘").splitlines() if "│" in line]
        self.assertEqual([len(row) for row in rows], [100, 100, 100])
        self.assertIn("x…", rows[-1])


if __name__ == "__main__":
    unittest.main()
