"""Fixtures that give a test each database in turn. PostgreSQL is a real server, in a temporary folder."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from pydantic import SecretStr

from trimtab.store.database import Store

PASSWORD = "correct-horse"


class Postgres:
    """Its collation is English and its commits are lazy, so that a test shows if Trimtab relies on a default."""

    def __init__(self):
        found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
        if not found:
            pytest.fail("These tests need PostgreSQL's programs on PATH. On Debian: scripts/debian.sh postgresql")
        self._programs = Path(found).parent
        self.folder = Path(tempfile.mkdtemp(prefix="trimtab-postgres-"))
        (self.folder / "password").write_text(PASSWORD)
        self._user = None if os.geteuid() else pwd.getpwnam("nobody").pw_uid  # it refuses to run as root
        if self._user:
            os.chown(self.folder, self._user, -1)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"postgresql://trimtab:{PASSWORD}@127.0.0.1:{port}/postgres"
        locale = ("--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en")
        self._run("initdb", "--username=trimtab", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", *locale)
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses='127.0.0.1'\nport={port}\nunix_socket_directories=''\n")
            settings.write("synchronous_commit=off\nfsync=off\n")  # only the server crashes, never the machine
        self.start()

    def start(self):
        self._run("pg_ctl", "start", "--log=log")

    def crash(self):
        """Stop at once, with no checkpoint."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def execute(self, sql):
        with psycopg.connect(self.url, autocommit=True) as db:
            db.execute(sql)

    def emptied(self):
        """The URL, once what the last test stored is gone."""
        self.execute("DROP SCHEMA IF EXISTS trimtab CASCADE")
        return self.url

    def _run(self, program, *args):
        command, env = [self._programs / program, *args], os.environ | {"PGDATA": "data"}
        done = subprocess.run(command, cwd=self.folder, user=self._user, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.crash()
    shutil.rmtree(server.folder)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.cluster)])
def place(request, tmp_path_factory):
    """Each call gives the folder and the URL of an empty store, in place of the last."""
    server = request.getfixturevalue("postgres") if request.param == "postgres" else None
    return lambda: (tmp_path_factory.mktemp("store"), server and SecretStr(server.emptied()))


@pytest.fixture
def store(place):
    with closing(Store(*place())) as store:
        yield store
