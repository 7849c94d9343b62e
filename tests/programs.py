"""Run the real command line and the real server."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TRIMTAB = Path(sys.executable).with_name("trimtab")


def run(*args, check=True, **env):
    """Run `trimtab ARGS` with some more environment variables."""
    done = subprocess.run([TRIMTAB, *map(str, args)], capture_output=True, text=True, env=os.environ | env)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def eventually(test, seconds=180):
    """Wait for `test()` to give something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := test()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


class Server:
    """`trimtab serve` on a free port. `http` is a client for it."""

    def __init__(self, data, *args, **env):
        self._log = tempfile.NamedTemporaryFile(suffix=".log")  # noqa: SIM115
        command = [TRIMTAB, "serve", "--port", "0", "--data", data, *args]
        self.process = subprocess.Popen(command, stderr=self._log, env=os.environ | env)
        eventually(lambda: "Serving on" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = eventually(lambda: re.search(r"(http://\S+?:\d+)\D", self.log))[1]
        self.http = httpx.Client(base_url=self.url, timeout=180, trust_env=False)
        eventually(lambda: self.http.get("/readyz").is_success)

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        self.process.wait()
        self._log.close()
