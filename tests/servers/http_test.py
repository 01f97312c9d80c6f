"""Files and databases from nginx."""

from __future__ import annotations

import shutil
import unittest

from harness import failure, output, rows, run_tests
from real_servers import Nginx

ROW_GROUP_ROWS = 8192
EVENTS = """SELECT range AS id, hash(range) % 1000003 AS a, hash(range + 1) % 1000003 AS b,
    'kind ' || range % 7 AS kind, hash(range + 2)::VARCHAR AS note,
    hash(range + 3) % 1000003 AS c FROM range({})"""
TOTALS = "SELECT count(*), sum(a), sum(c), min(kind), max(note)"
SELECTIVE = TOTALS + " FROM {} WHERE id BETWEEN 500000 AND 509999"


class Http(unittest.TestCase):
    nginx: Nginx

    @classmethod
    def setUpClass(cls) -> None:
        cls.nginx = Nginx()
        root = cls.nginx.root
        output(
            f"""ATTACH '{root}/events.db' AS e (ROW_GROUP_SIZE {ROW_GROUP_ROWS});
            CREATE TABLE e.events AS {EVENTS.format(1_000_000)};
            COPY e.events TO '{root}/events.parquet' (ROW_GROUP_SIZE {ROW_GROUP_ROWS});
            CREATE TABLE few AS {EVENTS.format(100_000)};"""
            + "".join(f"COPY few TO '{root}/few.{kind}';" for kind in cls.KINDS)
        )

    KINDS = ("parquet", "csv", "csv.gz", "json", "arrow")

    def setUp(self) -> None:
        self.nginx.take_requests()

    def test_every_format_reads_as_it_does_from_the_disk(self) -> None:
        for kind in self.KINDS:
            expected = rows(f"{TOTALS} FROM '{self.nginx.root}/few.{kind}'")
            with self.subTest(kind):
                self.assertEqual(rows(f"{TOTALS} FROM '{self.nginx.url}/few.{kind}?version=2'"), expected)
                requests = self.nginx.take_requests()
                self.assertEqual({request.status for request in requests}, {206})
                self.assertLessEqual(len(requests), 16)
                self.assertLessEqual(len({request.connection for request in requests}), 8)
            with self.subTest(f"{kind} without ranges"):
                self.assertEqual(rows(f"{TOTALS} FROM '{self.nginx.url}/whole/few.{kind}'"), expected)
                self.assertEqual(len(self.nginx.take_requests()), 1)

    def test_arrow_in_every_layout_reads_as_it_does_from_the_disk(self) -> None:
        for name, options in (
            ("stream.arrows", "ROW_GROUP_SIZE 8192, DICTIONARY kind"),
            ("sliced.arrow", "ROW_GROUP_SIZE 100000"),
            ("packed.arrow", "ROW_GROUP_SIZE 100000, COMPRESSION lz4"),
            ("many.arrow", "ROW_GROUP_SIZE 300, COMPRESSION zstd, DICTIONARY kind"),
        ):
            output(f"COPY ({EVENTS.format(100_000)}) TO '{self.nginx.root}/{name}' ({options})")
            query = f"{TOTALS} FROM '{{}}/{name}' WHERE b % 3 = 0"
            self.assertEqual(rows(query.format(self.nginx.url)), rows(query.format(self.nginx.root)), name)

    def test_a_database_stays_attached_when_external_access_ends(self) -> None:
        start = f"ATTACH '{self.nginx.url}/events.db' AS e; SET enable_external_access = false;"
        self.assertEqual(rows(f"{start} SELECT sum(id) FROM e.events WHERE id < 5"), [["10"]])
        self.assertIn("is off", failure(f"{start} DETACH e; ATTACH '{self.nginx.url}/events.db'"))

    def expect_little_fetched(self, name: str, query: str) -> None:
        expected = rows(query.format(self.nginx.root))
        self.assertEqual(rows(query.format(self.nginx.url)), expected)
        requests = self.nginx.take_requests()
        self.assertLessEqual(len(requests), 4 + 2 * 2)  # The rows lie in two row groups.
        fetched_bytes = sum(request.sent_bytes for request in requests)
        self.assertLess(fetched_bytes, 0.03 * (self.nginx.root / name).stat().st_size)

    def test_a_selective_query_on_a_database_fetches_only_its_row_groups(self) -> None:
        self.expect_little_fetched(
            "events.db", "ATTACH '{}/events.db' (READ_ONLY);" + SELECTIVE.format("events.events")
        )

    def test_a_selective_query_on_parquet_fetches_only_its_row_groups(self) -> None:
        self.expect_little_fetched("events.parquet", SELECTIVE.format("'{}/events.parquet'"))

    def test_a_database_answers_any_query_as_it_does_from_the_disk(self) -> None:
        query = """ATTACH '{}/events.db' AS e (READ_ONLY); USE e; PRAGMA integrity_check;
            SELECT x.kind, count(*), sum(y.b) FROM events x JOIN events y ON x.a = y.id GROUP BY 1 ORDER BY 1"""
        expected = rows(query.format(self.nginx.root))
        self.assertEqual(rows(query.format(self.nginx.url)), expected)
        self.assertEqual(rows(query.format(self.nginx.url + "/whole")), expected)

    def test_what_was_fetched_once_is_kept(self) -> None:
        attach, query = f"ATTACH '{self.nginx.url}/events.db';", SELECTIVE.format("events.events") + ";"
        rows(attach + query)
        once = len(self.nginx.take_requests())
        rows(attach + query * 3)
        self.assertEqual(len(self.nginx.take_requests()), once)

    def test_commits_in_the_log_are_read_and_a_missing_log_is_an_error(self) -> None:
        root = self.nginx.root
        live = root / "live.db"
        output(f"""ATTACH '{live}'; CREATE TABLE live.t (k INTEGER PRIMARY KEY); INSERT INTO live.t FROM range(5000);
            CHECKPOINT live; DELETE FROM live.t WHERE k < 10; INSERT INTO live.t VALUES (-1);
            COPY (SELECT hex(content) FROM read_blob(['{live}', '{live}.wal']))
            TO '{root}/live.txt' (FORMAT csv, HEADER false)""")
        file, log = (bytes.fromhex(line) for line in (root / "live.txt").read_text().split())
        (root / "logged.db").write_bytes(file)
        query = f"ATTACH '{self.nginx.url}/logged.db' AS d; SELECT count(*), min(k) FROM d.t; FROM d.t WHERE k = 77"
        self.assertIn('logged.db.wal" is missing', failure(query))
        (root / "logged.db.wal").write_bytes(log)
        self.assertEqual(rows(query), [["4991", "-1"], ["77"]])

    def test_a_database_at_a_url_cannot_be_changed(self) -> None:
        attach = f"ATTACH '{self.nginx.url}/events.db' AS e"
        self.assertIn("read_only", failure(f"{attach}; DELETE FROM e.events"))
        self.assertIn("READ_ONLY", failure(f"{attach} (READ_WRITE)"))
        self.assertIn("it is a Parquet file", failure(f"ATTACH '{self.nginx.url}/few.parquet'"))
        self.assertIn("writing over HTTP", failure(f"COPY (SELECT 1) TO '{self.nginx.url}/new.csv'"))

    def test_certificates_are_verified(self) -> None:
        trust = f"SET ca_cert_file = '{self.nginx.certificate}';"
        query = f"SELECT count(*) FROM '{self.nginx.secure_url}/few.parquet'"
        self.assertIn("ca_cert_file", failure(query))
        self.assertEqual(rows(trust + query), [["100000"]])
        self.assertIn("from https to http", failure(f"{trust} FROM read_csv('{self.nginx.secure_url}/downgrade')"))

    def test_odd_names_empty_files_and_missing_ones(self) -> None:
        (self.nginx.root / "a b é.csv").write_text("n\n7\n")
        (self.nginx.root / "empty").write_text("")
        self.assertEqual(rows(f"FROM '{self.nginx.url}/a b é.csv'; FROM '{self.nginx.url}/a%20b%20é.csv'"), [["7"]] * 2)
        self.assertEqual(rows(f"SELECT size FROM read_blob('{self.nginx.url}/empty')"), [["0"]])
        self.assertIn('none.csv": HTTP status 404', failure(f"FROM '{self.nginx.url}/none.csv'"))

    def test_a_password_is_used_and_never_shown_or_stored(self) -> None:
        url = self.nginx.url.replace("//", "//ann:hunter2@") + "/private/"
        database = self.nginx.root / "views.db"
        shutil.copy(self.nginx.root / "few.parquet", self.nginx.root / "bad.db")
        self.assertEqual(rows(f"SELECT count(*) FROM '{url}few.parquet'"), [["100000"]])
        shown = [
            output(f"EXPLAIN ANALYZE FROM read_parquet(['{url}few.parquet', '{url}few.parquet?sig=hunter2'])"),
            output(f"SELECT DISTINCT filename FROM '{url}few.csv?sig=hunter2'"),
            output(f"ATTACH '{url}events.db?sig=hunter2'; FROM duckdb_databases()"),
            failure(f"FROM '{url}none.csv?sig=hunter2'"),
            failure(f"FROM '{url}few.unknown?sig=hunter2'"),
            failure(f"SELECT nothing FROM '{url}few.csv'"),
            failure(f"SELECT 1 2 '{url}few.csv'"),
            failure(f"ATTACH '{url}bad.db'"),
            failure(f"ATTACH '{database}'; CREATE VIEW views.v AS FROM read_csv('{url}' || 'few.csv')"),
        ]
        for text in shown:
            self.assertNotIn("hunter2", text)
        self.assertIn("would store a password", shown[-1])
        for storing in (
            f"CREATE VIEW v AS WITH unused AS (FROM '{url}few.csv') SELECT 1",
            f"CREATE VIEW v AS SELECT /* {url} */ 1",
            f"CREATE TEMP VIEW v AS FROM '{url}few.csv'; ATTACH '{database}'; COPY FROM DATABASE temp TO views",
        ):
            self.assertIn("would store a password", failure(storing))
        self.assertEqual(rows("CREATE VIEW v AS SELECT 'a' LIKE '%password=%'; FROM v"), [["false"]])
        self.assertEqual(rows(f"CREATE TEMP VIEW v AS FROM '{url}few.parquet'; SELECT count(*) FROM v"), [["100000"]])


if __name__ == "__main__":
    run_tests(Nginx.programs)
