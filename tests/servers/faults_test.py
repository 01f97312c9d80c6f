"""HTTP and S3 against servers that fail, stall, lie or redirect."""

from __future__ import annotations

import socket
import unittest
from collections.abc import Callable
from functools import partial

from harness import ENVIRONMENT, SCRATCH, failure, interrupt, output, rows, run_tests
from mock_server import MockServer, Request, Response, ranged

QUICK = "SET http_retry_wait_ms = 1;"
NUMBERS = ("n\n" + "".join(f"{n}\n" for n in range(100_000))).encode()
SUM = [[str(sum(range(100_000)))]]
LARGE_COPY = "COPY (SELECT repeat('x', 1000) || range AS t FROM range(20000)) TO 's3://b/large.csv'"


def total(server: MockServer) -> str:
    return f"{QUICK} SELECT sum(n) FROM '{server.url}/numbers.csv'"


def s3_secret(server: MockServer) -> str:
    return f"{QUICK} CREATE SECRET (TYPE s3, KEY_ID 'k', SECRET 's', SESSION_TOKEN 'hunter2', ENDPOINT '{server.url}');"


def always(response: Response, _: Request) -> Response:
    return response


def after_first(response: Response, request: Request) -> Response:
    return response if request.number else ranged(request, NUMBERS)


def redirect_twice(location: str, request: Request) -> Response:
    return Response(307, b"", {"Location": location if request.target == "/moved" else "/moved"})


class Faults(unittest.TestCase):
    def serve(self, answer: Callable[[Request], Response | None], host: str = "127.0.0.1") -> MockServer:
        server = MockServer(self, answer, host)
        ENVIRONMENT["AWS_ENDPOINT_URL"] = server.url  # So that no mistake leads to Amazon.
        return server

    def test_passing_failures_are_tried_again(self) -> None:
        def answer(request: Request) -> Response:
            response = ranged(request, NUMBERS)
            response.is_cut_short = request.number % 3 == 1
            return Response(503) if request.number % 3 == 0 else response

        self.assertEqual(rows(total(self.serve(answer))), SUM)

    def test_retries_and_waits_are_bounded(self) -> None:
        for status, attempts in ((503, 4), (403, 1)):
            server = self.serve(partial(always, Response(status)))
            self.assertIn(f"HTTP status {status}", failure(total(server)))
            self.assertEqual(len(server.requests), attempts)
        stalled = self.serve(lambda _: None)
        self.assertIn("cannot reach", failure("SET http_timeout = 1; SET http_retries = 0;" + total(stalled)))
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            self.assertIn("cannot reach", failure(f"{QUICK} FROM 'http://127.0.0.1:{closed.getsockname()[1]}/a.csv'"))

    def test_servers_with_odd_ranges_work(self) -> None:
        def no_suffix(request: Request) -> Response:
            is_suffix = request.headers.get("range", "").startswith("bytes=-")
            return Response(200, NUMBERS, {"Accept-Ranges": "bytes"}) if is_suffix else ranged(request, NUMBERS)

        answers: list[Callable[[Request], Response]] = [
            no_suffix,
            lambda request: ranged(request, NUMBERS, most_bytes=50_000),
            lambda request: ranged(request, NUMBERS, ETag='W/"weak"'),
            lambda request: Response(416) if "range" in request.headers else Response(200, NUMBERS),
            lambda _: Response(200, NUMBERS, {"Accept-Ranges": "bytes"}),
        ]
        for answer in answers:
            self.assertEqual(rows(total(self.serve(answer))), SUM)

    def test_other_bytes_than_were_asked_for_are_refused(self) -> None:
        for claimed, body in (("1-10", b"1" * 10), ("0-9", b"1" * 900_000), ("0-9", b""), ("9-0", b"1")):
            lie = Response(206, body, {"Content-Range": f"bytes {claimed}/{len(NUMBERS)}"})
            server = self.serve(partial(after_first, lie))
            self.assertIn("other bytes", failure(total(server)))

    def test_a_file_that_changes_is_an_error(self) -> None:
        answers: list[Callable[[Request], Response]] = [
            lambda request: Response(412) if "if-match" in request.headers else ranged(request, NUMBERS, ETag='"1"'),
            lambda request: ranged(request, NUMBERS, ETag=f'W/"{request.number}"'),
            lambda request: ranged(request, NUMBERS, 1 << 40, **{"Last-Modified": f"day {request.number}"}),
            lambda request: ranged(request, NUMBERS + b"1\n" * request.number),
            lambda request: (
                Response(200, NUMBERS, {"ETag": '"2"'}) if request.number else ranged(request, NUMBERS, ETag='"1"')
            ),
        ]
        for answer in answers:
            self.assertIn("changed while it was being read", failure(total(self.serve(answer))))

    def test_a_scan_of_an_attached_database_notices_changes_and_interruptions(self) -> None:
        output(f"ATTACH '{SCRATCH}/d.db'; CREATE TABLE d.t AS SELECT hash(range) AS h FROM range(500000)")
        content = (SCRATCH / "d.db").read_bytes()

        def after_opening(later: Response | None) -> MockServer:
            def answer(request: Request) -> Response | None:
                if request.target.endswith(".wal"):
                    return Response(404)
                return later if request.number >= 4 else ranged(request, content, ETag='"1"')

            return self.serve(answer)

        query = "ATTACH '{}/d.db'; SELECT h FROM d.t WHERE h % 1000 = 0"
        self.assertIn("ATTACH it again", failure(query.format(after_opening(Response(412)).url)))
        stalled = after_opening(None)
        self.assertIn("interrupted", interrupt(query.format(stalled.url), lambda: len(stalled.requests) > 4))

    def test_a_wait_for_a_file_can_be_interrupted(self) -> None:
        opening = self.serve(lambda _: None)
        self.assertIn("interrupted", interrupt(total(opening), lambda: opening.requests))
        reading = self.serve(lambda request: None if request.number else ranged(request, NUMBERS))
        self.assertIn("interrupted", interrupt(total(reading), lambda: len(reading.requests) > 1))

    def test_redirects_are_bounded_and_only_to_http(self) -> None:
        (SCRATCH / "local.csv").write_text("n\n1\n")
        endless = self.serve(lambda request: Response(302, b"", {"Location": f"/{request.number}"}))
        self.assertIn("more than 10 redirects", failure(total(endless)))
        local = self.serve(lambda _: Response(302, b"", {"Location": f"file://{SCRATCH}/local.csv"}))
        self.assertIn("not an http or https URL", failure(total(local)))

    def test_credentials_follow_a_redirect_only_within_their_origin(self) -> None:
        for host in ("127.0.0.1", "127.0.0.2"):
            other = self.serve(lambda request: ranged(request, NUMBERS), host)
            first = self.serve(partial(redirect_twice, f"//{other.endpoint}/numbers.csv"))
            secret = f"""CREATE SECRET (TYPE http, SCOPE '{first.url}', BEARER_TOKEN 't',
                EXTRA_HTTP_HEADERS MAP {{'X-Key': 'hunter2'}});"""
            self.assertEqual(rows(secret + total(first)), SUM)
            self.assertEqual({request.headers["x-key"] for request in first.requests}, {"hunter2"})
            self.assertEqual(rows(total(first).replace("http://", "http://ann:hunter2@")), SUM)
            self.assertEqual(rows(s3_secret(first) + "SELECT sum(n) FROM 's3://b/numbers.csv'"), SUM)
            self.assertTrue(all("authorization" in request.headers for request in first.requests))
            for request in other.requests:
                self.assertLessEqual(set(request.headers), {"host", "user-agent", "accept", "accept-encoding", "range"})

    def test_the_longest_scope_wins_and_none_ends_inside_a_host(self) -> None:
        server = self.serve(lambda _: Response(200, b"n\n1\n"))
        scopes = {"short": server.url[:-1], "all": server.url + "/a", "most": server.url + "/a/b/"}
        secrets = "".join(
            f"CREATE SECRET \"{name}\" (TYPE http, SCOPE '{scope}', BEARER_TOKEN '{name}');"
            for name, scope in scopes.items()
        )
        rows(secrets + "".join(f"FROM '{server.url}/{path}.csv';" for path in ("a/b/c", "a/c", "c", "a/../c")))
        sent = [request.headers.get("authorization") for request in server.requests]
        self.assertEqual(sent, ["Bearer most", "Bearer all", None, None])

    def test_text_stays_text_in_paths_and_headers(self) -> None:
        server = self.serve(lambda _: Response(200, b"n\n1\n"))
        self.assertIn("not a valid URL", failure(f"FROM read_csv(E'{server.url}/a\\r\\nX-Injected: 1')"))
        keys = {"AWS_ACCESS_KEY_ID": "k", "AWS_SECRET_ACCESS_KEY": "s"}
        self.assertIn("line break", failure("FROM 's3://b/a.csv'", AWS_SESSION_TOKEN="t\r\nX-Injected: 1", **keys))
        self.assertEqual(server.requests, [])
        rows("FROM read_csv(E's3://b/../a #%41\\r\\n.csv')")
        self.assertEqual(server.requests[0].target, "/b/../a%20%23%2541%0D%0A.csv")

    def test_a_listing_that_is_cut_or_never_ends_is_an_error(self) -> None:
        page = b"<ListBucketResult><Contents><Key>a.csv</Key></Contents>"
        more = b"<IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken></ListBucketResult>"
        for body in (page, page + more):
            server = self.serve(partial(always, Response(200, body)))
            self.assertIn("not a whole listing", failure(s3_secret(server) + "FROM glob('s3://b/*.csv')"))

    def test_a_failed_upload_is_aborted(self) -> None:
        def uploads(part: Response | None) -> MockServer:
            def answer(request: Request) -> Response | None:
                if request.target.endswith("?uploads="):
                    return Response(200, b"<UploadId>u&amp;1</UploadId>")
                error = b"<Error><Code>InternalError</Code><Message>hunter2</Message></Error>"
                return {"PUT": part, "POST": Response(200, error)}.get(request.method, Response(204))

            return self.serve(answer)

        servers = [uploads(Response(500)), uploads(Response(200, b"", {"ETag": '"e"'})), uploads(None)]
        self.assertIn("HTTP status 500", failure(s3_secret(servers[0]) + LARGE_COPY))
        self.assertRegex(failure(s3_secret(servers[1]) + LARGE_COPY), "HTTP status 200: InternalError\n")
        self.assertIn(
            "interrupted", interrupt(s3_secret(servers[2]) + LARGE_COPY, lambda: len(servers[2].requests) > 3)
        )
        for server in servers:
            self.assertIn(("DELETE", "/b/large.csv?uploadId=u%261"), [(r.method, r.target) for r in server.requests])

    def test_nothing_is_reached_without_external_access(self) -> None:
        server = self.serve(lambda _: Response(404))
        host, port = server.endpoint.split(":")
        for statement in (
            f"FROM '{server.url}/a.csv'",
            f"ATTACH '{server.url}/a.db'",
            "ATTACH 's3://b/a.db'",
            "FROM glob('s3://b/*')",
            "COPY (SELECT 1) TO 's3://b/a.csv'",
            "CREATE TABLE t (a INTEGER); COPY t FROM 's3://b/a.csv'",
            f"FROM postgres_scan('host={host} port={port}', 'a', 'b')",
            f"FROM postgres_query('host={host} port={port}', 'SELECT 1')",
        ):
            self.assertIn("enable_external_access is off", failure(f"SET enable_external_access = false; {statement}"))
        self.assertEqual(server.requests, [])


if __name__ == "__main__":
    run_tests(lambda: None)
