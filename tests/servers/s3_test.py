"""S3, against SeaweedFS, which checks every signature."""

from __future__ import annotations

import unittest

from harness import ENVIRONMENT, SCRATCH, failure, literal, output, rows, run_tests
from real_servers import SeaweedFs

TABLE = "(SELECT range AS id, md5(range::VARCHAR) AS text FROM range({}))"
TOTALS = "SELECT count(*), sum(id), max(text) FROM"


class S3(unittest.TestCase):
    server: SeaweedFs
    secret: str

    @classmethod
    def setUpClass(cls) -> None:
        cls.server = SeaweedFs()
        ENVIRONMENT["AWS_ENDPOINT_URL"] = f"http://{cls.server.endpoint}"  # So that no mistake leads to Amazon.
        cls.secret = f"""CREATE SECRET (TYPE s3, KEY_ID '{SeaweedFs.KEY_ID}', SECRET '{SeaweedFs.SECRET}',
            ENDPOINT '{cls.server.endpoint}', USE_SSL false, REGION 'eu-west-1');"""
        cls.server.put("one.csv", b"n\n1\n")

    def test_what_is_written_reads_back(self) -> None:
        for name, count in (("small.parquet", 50_000), ("small.arrow", 50_000), ("in_parts.csv", 500_000)):
            table = TABLE.format(count)
            output(f"{self.secret} COPY {table} TO 's3://lake/{name}'")
            self.assertEqual(rows(f"{self.secret} {TOTALS} 's3://lake/{name}'"), rows(f"{TOTALS} {table}"))

    def test_a_failed_copy_keeps_the_old_object(self) -> None:
        failing = "SELECT repeat('x', 1000) || CASE WHEN range < 60000 THEN '' ELSE error('late') END FROM range(61000)"
        self.assertIn("late", failure(f"{self.secret} COPY ({failing}) TO 's3://lake/one.csv'"))
        self.assertEqual(rows(f"{self.secret} FROM 's3://lake/one.csv'"), [["1"]])

    def test_keys_with_odd_characters(self) -> None:
        names = sorted(["a b.csv", "a+b=c&d.csv", "é€.csv", "100%41#.csv", "<it's>\"~.csv", "[x]?.csv", "a:b@c.csv"])
        paths = [f"s3://lake/odd +é/{name}" for name in names]
        output(self.secret + "".join(f"COPY (SELECT {n} AS n) TO {literal(path)};" for n, path in enumerate(paths)))
        listed = rows(f"{self.secret} SELECT n, filename FROM 's3://lake/odd +é/*.csv'")
        self.assertEqual(listed, [[str(n), path] for n, path in enumerate(paths)])
        self.assertEqual(
            rows(self.secret + "".join(f"FROM {literal(path)};" for path in paths)), [row[:1] for row in listed]
        )

    def test_globs_read_every_page_of_a_listing(self) -> None:
        for n in range(1100):
            self.assertTrue(self.server.put(f"many/{'deep/er/' if n < 50 else ''}{n}.csv", b""))
        for pattern, count in (
            ("*.csv", 1050),
            ("**/*.csv", 1100),
            ("**", 1100),
            ("*/*/?.csv", 10),
            ("10[0-4]?.*", 50),
        ):
            self.assertEqual(
                rows(f"{self.secret} SELECT count(*) FROM glob('s3://lake/many/{pattern}')"), [[str(count)]]
            )
        self.assertIn("no file matches", failure(f"{self.secret} FROM 's3://lake/many/*.parquet'"))

    def test_partitions_are_written_and_pruned(self) -> None:
        output(
            f"""{self.secret} COPY (SELECT range AS id, range % 3 AS part FROM range(30))
            TO 's3://lake/parts' (FORMAT parquet, PARTITION_BY part)"""
        )
        self.assertEqual(
            rows(f"{self.secret} SELECT sum(id) FROM 's3://lake/parts/*/*.parquet' WHERE part = 1"), [["145"]]
        )

    def test_a_folder_is_read_whole_and_only_added_to_when_asked(self) -> None:
        copy = self.secret + "COPY (SELECT 1 AS id, 2 AS part) TO {} (FORMAT parquet, PARTITION_BY part{})"
        for name in ("folder", "year[1]", "any*", "why?"):
            folder = literal(f"s3://lake/{name}")
            output(copy.format(folder, ""))
            self.assertIn("is not empty", failure(copy.format(folder, "")), name)
        output(copy.format("'s3://lake/folder/'", ", APPEND"))
        self.assertIn("not supported", failure(copy.format("'s3://lake/folder'", ", OVERWRITE")))
        self.assertEqual(rows(f"{self.secret} FROM read_parquet('s3://lake/folder/')"), [["1", "2"]] * 2)
        self.assertIn("names a folder", failure(f"{self.secret} COPY (SELECT 1) TO 's3://lake/folder/'"))

    def test_a_database_is_attached(self) -> None:
        output(f"ATTACH '{SCRATCH}/d.db'; CREATE TABLE d.t AS FROM {TABLE.format(50_000)}")
        self.server.put("d.db", (SCRATCH / "d.db").read_bytes())
        self.assertEqual(
            rows(f"{self.secret} ATTACH 's3://lake/d.db' (READ_ONLY); {TOTALS} d.t"),
            rows(f"{TOTALS} {TABLE.format(50_000)}"),
        )

    def test_credentials_come_from_the_environment_or_a_profile(self) -> None:
        query = "FROM 's3://lake/one.csv'"
        file = SCRATCH / "credentials"
        file.write_text(
            "\ufeff[default]\r\naws_access_key_id=other\r\naws_secret_access_key=wrong\r\n# comment\r\n[ work ]\r\n"
            f"aws_access_key_id = {SeaweedFs.KEY_ID}\r\naws_secret_access_key = {SeaweedFs.SECRET}\r\n",
            encoding="utf-8",
        )
        keys = {"AWS_ACCESS_KEY_ID": SeaweedFs.KEY_ID, "AWS_SECRET_ACCESS_KEY": SeaweedFs.SECRET}
        profiles = {"AWS_SHARED_CREDENTIALS_FILE": str(file)}
        self.assertEqual(rows(query, **keys, **profiles), [["1"]])
        self.assertEqual(rows(query, AWS_PROFILE="work", **profiles), [["1"]])
        self.assertEqual(
            rows(f"CREATE SECRET (TYPE s3, PROVIDER credential_chain, PROFILE 'work'); {query}", **profiles), [["1"]]
        )
        self.assertIn("InvalidAccessKeyId", failure(query, **profiles))
        self.assertIn("no AWS profile", failure(query, AWS_PROFILE="none", **profiles))
        self.assertIn("no credentials were found", failure(query))

    def test_a_secret_holds_only_in_its_scope_and_until_it_is_dropped(self) -> None:
        query = "FROM 's3://lake/one.csv'"
        self.assertEqual(rows(self.secret.replace("REGION", "SCOPE 's3://lake', REGION") + query), [["1"]])
        self.assertIn("status 403", failure(self.secret.replace("REGION", "SCOPE 's3://lak', REGION") + query))
        self.assertIn("status 403", failure(f"{self.secret} DROP SECRET __default_s3; {query}"))

    def test_errors_name_their_cause(self) -> None:
        self.assertIn(
            "SignatureDoesNotMatch", failure(self.secret.replace("hunter2/", "wrong") + "FROM 's3://lake/one.csv'")
        )
        self.assertIn('"s3://lake/none.csv": HTTP status 404', failure(f"{self.secret} FROM 's3://lake/none.csv'"))


if __name__ == "__main__":
    run_tests(SeaweedFs.programs)
