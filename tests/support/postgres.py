"""A PostgreSQL server of the tests' own, in a temporary folder and on a free loopback port."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from itertools import count
from multiprocessing.connection import wait
from pathlib import Path

import pytest

from tests.support.needs import need, need_module
from tests.support.processes import until

PASSWORD = "the-owners-password"
_SETTINGS = """
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
shared_buffers = 32MB
dynamic_shared_memory_type = mmap
"""


def programs():
    """The folder of the server's programs, or None. Debian keeps them off the path."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[4]))
    found = debian[-1] if debian else shutil.which("initdb")
    return found and Path(found).resolve().parent


def need_postgres():
    need_module("psycopg")
    need(programs(), "PostgreSQL's server programs")


def pgbouncer_program():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class _Daemon:
    def __init__(self):
        # Neither program runs as root, and `nobody` can't enter pytest's own temporary folders.
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="receipt-tui-postgres-")), free_port()
        self.process, self._account = None, {}
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def write(self, name, text):
        (path := self.folder / name).write_text(text)
        path.chmod(0o600)
        os.chown(path, self.folder.stat().st_uid, -1)
        return path

    def _launch(self, *command):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **self._account)

        def ready():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            probe = [programs() / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
            return subprocess.run(probe).returncode == 0

        until(ready, seconds=90)

    def kill(self):
        """For PostgreSQL this is a crash: nothing is flushed, and the next start recovers."""
        if self.process:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()
            self.process = None


class Server(_Daemon):
    def __init__(self, settings="fsync = off", standby_of=None):
        super().__init__()
        self.data, self._numbers = self.folder / "data", count()
        if standby_of:
            self.run("pg_basebackup", "-d", standby_of.url(), "-D", self.data, "-R", "-N", "-c", "fast")
        else:
            password = self.write("password", PASSWORD)
            options = ["-U", "owner", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync"]
            self.run("initdb", "-D", self.data, f"--pwfile={password}", *options)
        with (self.data / "postgresql.conf").open("a") as file:
            file.write(f"{_SETTINGS}{settings}\n")
        self.start()

    def run(self, program, *arguments):
        command = [programs() / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **self._account)
        assert done.returncode == 0, done.stderr

    def start(self, port=None):
        self.port = port or self.port
        self._launch(programs() / "postgres", "-D", self.data, "-p", str(self.port))

    def url(self, database="postgres"):
        return f"postgresql://owner:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The owner's URL of an empty database."""
        name = f"fleet_{next(self._numbers)}"
        sql(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)


class Pooler(_Daemon):
    """PgBouncer in transaction mode, which delivers no notifications and keeps no prepared statements."""

    def __init__(self, server):
        super().__init__()
        users = self.write("users", f'"owner" "{PASSWORD}"\n')
        self._settings = self.write(
            "pgbouncer.ini",
            f"[databases]\n* = host=127.0.0.1 port={server.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {self.port}\nunix_socket_dir =\npool_mode = transaction\nmax_client_conn = 2000\n"
            f"default_pool_size = 4\nauth_type = scram-sha-256\nauth_file = {users}\nauth_user = owner\n"
            "log_connections = 0\nlog_disconnections = 0\n",
        )
        self.start()

    def start(self):
        self._launch(pgbouncer_program(), self._settings)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


def sql(url, statement, *values):
    """Plain SQL, with its rows if it has any."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values or None)
        with suppress(psycopg.ProgrammingError):
            return cursor.fetchall()


@pytest.fixture(scope="session")
def server():
    """One PostgreSQL for all the tests that leave it running."""
    need_postgres()
    with Server() as server:
        yield server


@pytest.fixture
def database_url(server):
    """The owner's URL of an empty database."""
    yield server.new_database()
    # Homes in this process keep their connections, and the server has only so many.
    sql(server.url(), "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname LIKE 'fleet%'")


class Relay:
    """A network between a home and the tests' server, which can be slow, fall silent, or break."""

    def __init__(self, server_port, round_trip=0.0):
        self._server_port, self._delay = server_port, round_trip / 2
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=100)
        self.port = self._listener.getsockname()[1]
        self.break_after = None
        """The statement that holds these bytes reaches the server. Its answer is lost, and the network goes down."""
        self.down = self.silent = False
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.down = True
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=[self._listener.accept()[0]], daemon=True).start()

    def _carry(self, home):
        with suppress(OSError), home, socket.create_connection(("127.0.0.1", self._server_port)) as server:
            doomed = False
            while not self.down:
                for source in wait([home, server], 0.05):
                    if not (data := source.recv(2**16)):
                        return
                    if doomed and source is server:
                        self.break_after, self.down = None, True
                        return
                    doomed = doomed or (source is home and self.break_after and self.break_after in data)
                    time.sleep(self._delay)
                    if not self.silent:
                        (server if source is home else home).sendall(data)
