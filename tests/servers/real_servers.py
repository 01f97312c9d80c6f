"""nginx, SeaweedFS and PostgreSQL, each on free ports of 127.0.0.1, until the process ends."""

from __future__ import annotations

import atexit
import contextlib
import http.client
import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import ENVIRONMENT, SCRATCH, TIMEOUT_SECONDS, find_program, wait_until

CACHE = Path(
    os.environ.get("TIERCEL_CACHE") or Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "tiercel")
)
UNPACKED = CACHE / "servers"  # Debian's packages, where ./dev puts those that the system lacks.


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def new_folder(name: str) -> Path:
    folder = Path(tempfile.mkdtemp(prefix=name, dir=SCRATCH))
    folder.chmod(0o755)
    return folder


def start(
    command: list[str | Path], folder: Path, is_ready: Callable[[], bool], stop: int, user: str | None = None
) -> None:
    log = folder.with_suffix(".log")
    with log.open("w") as file:
        server = subprocess.Popen(
            command, cwd=folder, env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=file, stderr=file, user=user
        )
    atexit.register(server.wait)
    atexit.register(server.send_signal, stop)
    wait_until(lambda: server.poll() is not None or is_ready(), str(command[0]))
    assert server.poll() is None, log.read_text()


@dataclass
class LoggedRequest:
    connection: int
    status: int
    sent_bytes: int
    path: str


class Nginx:
    """Serves `root`: also under /whole/ without ranges, and under /private/ to ann:hunter2."""

    @staticmethod
    def programs() -> tuple[Path, Path]:
        return find_program("nginx", UNPACKED / "usr/sbin", Path("/usr/sbin")), find_program("openssl")

    def __init__(self) -> None:
        nginx, openssl = self.programs()
        folder = new_folder("nginx")
        self.root = new_folder("www")
        self.certificate = folder / "certificate.pem"
        self.log = folder / "access.log"
        self.port, secure_port = free_ports(2)
        self.url = f"http://127.0.0.1:{self.port}"
        self.secure_url = f"https://127.0.0.1:{secure_port}"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=tiercel-test"
        files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
        subprocess.run([openssl, *request.split(), *files.split()], cwd=folder, check=True, capture_output=True)
        (folder / "users").write_text("ann:{PLAIN}hunter2\n")
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
            http {{
              {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
              log_format sizes '$connection $status $body_bytes_sent $uri';
              access_log {self.log} sizes;
              server {{
                listen 127.0.0.1:{self.port}; listen 127.0.0.1:{secure_port} ssl;
                ssl_certificate {self.certificate}; ssl_certificate_key {folder}/key.pem;
                root {self.root};
                location /whole/ {{ alias {self.root}/; max_ranges 0; }}
                location /private/ {{ alias {self.root}/; auth_basic private; auth_basic_user_file {folder}/users; }}
                location /downgrade {{ return 302 {self.url}/; }}
              }}
            }}""")
        command: list[str | Path] = [nginx, "-p", folder, "-c", folder / "nginx.conf"]
        start(command, folder, lambda: is_listening(secure_port), signal.SIGTERM)

    def take_requests(self) -> list[LoggedRequest]:
        """Those since the last call. One thread serves them, so they are logged before the one that is made here."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET", "/end-of-log")
            connection.getresponse().read()
        wait_until(lambda: "/end-of-log" in self.log.read_text(), "the log")
        lines = [line.split(" ", 3) for line in self.log.read_text().splitlines()[:-1]]
        self.log.write_text("")
        return [LoggedRequest(int(line[0]), int(line[1]), int(line[2]), line[3]) for line in lines]


class SeaweedFs:
    """An S3 server with the bucket `lake`."""

    KEY_ID = "tester"
    SECRET = "hunter2/hunter2+"

    @staticmethod
    def programs() -> Path:
        return find_program("weed", CACHE / "seaweedfs/bin")

    def __init__(self) -> None:
        folder = new_folder("seaweedfs")
        parts = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
        self.ports = dict(zip(parts, free_ports(len(parts)), strict=True))
        self.endpoint = f"127.0.0.1:{self.ports['s3.port']}"
        credentials = [{"accessKey": self.KEY_ID, "secretKey": self.SECRET}]
        identity = {"name": "tester", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "s3.ip.bind": "127.0.0.1",
            "dir": folder,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 32,
            "volume.minFreeSpace": "1MiB",
            "filer.localSocket": folder / "filer.sock",
            "s3": "true",
            "s3.config": folder / "s3.json",
            "s3.localSocket": folder / "s3.sock",
            "s3.port.iceberg": 0,
        } | self.ports
        command: list[str | Path] = [
            self.programs(),
            "server",
            *(f"-{name}={value}" for name, value in options.items()),
        ]
        for part in ("master", "volume", "filer", "s3"):  # No option moves these.
            socket_path = Path(f"/tmp/seaweedfs-{part}-grpc-{self.ports[part + '.port.grpc']}.sock")
            atexit.register(socket_path.unlink, missing_ok=True)
        start(command, folder, lambda: is_listening(self.ports["s3.port"]), signal.SIGKILL)
        wait_until(lambda: self.put("ready", b"x"), "a first write")

    def put(self, key: str, content: bytes) -> bool:
        """Past the S3 gateway. The key is percent-encoded."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.ports["filer.port"])) as connection:
            connection.request("PUT", f"/buckets/lake/{key}", content)
            return connection.getresponse().status < 300


class PostgreSql:
    """A server that ann may use with the password hunter2, or a standby of one. It logs every statement."""

    @staticmethod
    def programs() -> Path:
        versions = [*UNPACKED.glob("usr/lib/postgresql/*/bin"), *Path("/usr/lib/postgresql").glob("*/bin")]
        return find_program("initdb", *versions).resolve().parent

    def __init__(self, primary: PostgreSql | None = None) -> None:
        self.bin = self.programs()
        folder = new_folder("postgresql")
        self.log = folder.with_suffix(".log")
        (self.port,) = free_ports(1)
        self.address = f"host=127.0.0.1 port={self.port} dbname=postgres user=ann"
        self.dsn = f"{self.address} password=hunter2"
        (folder / "password").write_text("hunter2")
        user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        if user:
            os.chown(folder, pwd.getpwnam(user).pw_uid, -1)
        if user and self.bin.is_relative_to(UNPACKED):  # Root's cache is closed to that user.
            shutil.copytree(UNPACKED, folder / "programs", symlinks=True)
            self.bin = folder / "programs" / self.bin.relative_to(UNPACKED)
        program, *arguments = (
            ["pg_basebackup", "--write-recovery-conf", "--checkpoint=fast", f"--dbname={primary.dsn}"]
            if primary
            else ["initdb", "--username=ann", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8"]
        )
        creation: list[str | Path] = [self.bin / program, "--pgdata=data", "--no-sync", *arguments]
        subprocess.run(creation, cwd=folder, env=ENVIRONMENT, user=user, check=True, stdout=subprocess.DEVNULL)
        settings = f"listen_addresses=127.0.0.1 port={self.port} unix_socket_directories= fsync=off log_statement=all"
        command: list[str | Path] = [self.bin / "postgres", "-D", "data", *(f"--{item}" for item in settings.split())]
        start(command, folder, self.is_ready, signal.SIGQUIT, user)

    def is_ready(self) -> bool:
        time.sleep(0.05)
        return subprocess.run([self.bin / "pg_isready", "-q", "-d", self.address], env=ENVIRONMENT).returncode == 0

    def psql_command(self) -> list[str | Path]:
        return [self.bin / "psql", "-X", "-qAt", "-v", "ON_ERROR_STOP=1", "-d", self.dsn]

    def run(self, sql: str) -> str:
        process = subprocess.run(
            self.psql_command(),
            input=sql,
            env=ENVIRONMENT,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
        )
        assert process.returncode == 0, process.stderr
        return process.stdout.strip()
