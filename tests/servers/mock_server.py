"""An HTTP server on a loopback address whose every answer a test decides, for faults that real ones make seldom."""

from __future__ import annotations

import contextlib
import threading
import unittest
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    number: int  # From 0.
    method: str
    target: str
    headers: dict[str, str]  # Names are in lower case.
    body: bytes


@dataclass
class Response:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    is_cut_short: bool = False


def ranged(request: Request, content: bytes, most_bytes: int = 1 << 40, **headers: str) -> Response:
    """What a server with ranges would answer, if it sent at most `most_bytes` at once."""
    if "range" not in request.headers:
        return Response(200, content, headers)
    first, last = request.headers["range"].removeprefix("bytes=").split("-")
    begin = int(first) if first else max(len(content) - int(last), 0)
    end = min(int(last) + 1 if first else len(content), len(content), begin + most_bytes)
    return Response(206, content[begin:end], headers | {"Content-Range": f"bytes {begin}-{end - 1}/{len(content)}"})


class MockServer:
    """`answer` returns None to leave a request waiting. The server stops when the test ends."""

    def __init__(self, test: unittest.TestCase, answer: Callable[[Request], Response | None], host: str = "127.0.0.1"):
        self.requests: list[Request] = []
        requests, lock, stopping = self.requests, threading.Lock(), threading.Event()

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def serve(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                with lock:
                    request = Request(len(requests), self.command, self.path, headers, body)
                    requests.append(request)
                response = answer(request)
                self.close_connection = response is None or response.is_cut_short
                if response is None:
                    stopping.wait()
                    return
                self.send_response(response.status)
                for name, value in (response.headers | {"Content-Length": str(len(response.body))}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(response.body[: len(response.body) // 2] if response.is_cut_short else response.body)

            do_GET = do_PUT = do_POST = do_DELETE = serve  # noqa: N815

            def handle(self) -> None:
                with contextlib.suppress(ConnectionError):
                    super().handle()

            def log_message(self, format: str, *arguments: object) -> None:
                pass

        server = ThreadingHTTPServer((host, 0), Handler)
        self.endpoint = f"{host}:{server.server_port}"
        self.url = f"http://{self.endpoint}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        test.addCleanup(server.server_close)
        test.addCleanup(server.shutdown)
        test.addCleanup(stopping.set)
