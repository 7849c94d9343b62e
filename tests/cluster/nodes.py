"""A real Ray cluster of two nodes on this machine, serving deploy/serve.yaml. Running this is the second node."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest
import yaml

from tests.programs import TRIMTAB, eventually
from trimtab import Settings
from trimtab_indexer.cluster import require_ray

ROOT = Path(__file__).parents[2]
GCS, DASHBOARD, TOKEN = "127.0.0.1:6379", "http://127.0.0.1:8265", "a-token-for-tests"
OBJECT_STORE = 200 * 2**20


class Cluster:
    """Each node has two cores, and each replica takes one. It starts with one replica and scales to two."""

    url = "http://127.0.0.1:8000"

    def __init__(self, folder, **env):
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            pytest.fail("Ray is tested with loopback as its only network. Use ./test.sh cluster.")
        self.folder, self.nodes = folder, {}
        (folder / "ray_bootstrap_config.yaml").write_text("{}")
        self.env = env | {
            "HOME": str(folder),
            "TRIMTAB_CACHE": str(Settings().cache),
            "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
            "RAY_TMPDIR": str(folder),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # keeps Ray on 127.0.0.1
            "RAY_worker_niceness": "0",  # or else, on a busy machine, the replicas would wait for everything else
            "RAY_AUTH_TOKEN": TOKEN,
        }
        config = yaml.safe_load((ROOT / "deploy/serve.yaml").read_text())
        config["proxy_location"] = "HeadOnly"  # the two nodes share their ports
        (deployment,) = config["applications"][0]["deployments"]
        deployment["ray_actor_options"]["num_cpus"] = 1
        scaling = {"min_replicas": 1, "max_replicas": 2, "upscale_delay_s": 0, "look_back_period_s": 2}
        deployment["autoscaling_config"] |= scaling | {"metrics_interval_s": 1}
        (folder / "serve.yaml").write_text(yaml.safe_dump(config))

    def start_head(self):
        options = ("--num-cpus=2", f"--object-store-memory={OBJECT_STORE}")
        self._start("head", TRIMTAB, "node", "--serve", self.folder / "serve.yaml", *options)
        self.wait_for_replicas(1)

    def start_worker(self):
        self._start("worker", sys.executable, "-m", "tests.cluster.nodes")
        eventually(lambda: "Joined" in (self.folder / "worker.log").read_text() or self._check())

    def replicas(self):
        time.sleep(0.3)  # it is asked in loops, and takes the cluster some work
        with suppress(httpx.HTTPError, KeyError):
            headers = {"Authorization": f"Bearer {TOKEN}"}
            status = httpx.get(f"{DASHBOARD}/api/serve/applications/", headers=headers, trust_env=False)
            replicas = status.raise_for_status().json()["applications"]["trimtab"]["deployments"]["trimtab"]["replicas"]
            return [r for r in replicas if r["state"] == "RUNNING" and _alive(r["pid"])]
        return []

    def wait_for_replicas(self, count):
        return eventually(lambda: (len(found := self.replicas()) >= count and found) or self._check())

    def processes(self, name):
        node = psutil.Process(self.nodes[name].pid)
        return [node, *node.children(recursive=True)]

    def kill(self, name):
        """As if the node's machine had lost its power."""
        for process in self.processes(name) if self.nodes[name].poll() is None else ():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.nodes.pop(name).wait()

    def logs(self):
        return "".join(file.read_text(errors="replace") for file in self._log_files())

    def _log_files(self):
        return [*self.folder.glob("*.log"), *(f for f in self.folder.glob("ray/session_2*/logs/**/*") if f.is_file())]

    def _start(self, name, *command):
        with (self.folder / f"{name}.log").open("w") as log:
            env = os.environ | self.env | {"TRIMTAB_DATA": str(self.folder / name)}
            self.nodes[name] = subprocess.Popen(command, env=env, cwd=ROOT, stdout=log, stderr=log)

    def _check(self):
        for name, process in self.nodes.items():
            assert process.poll() is None, (self.folder / f"{name}.log").read_text()


def _alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


if __name__ == "__main__":
    # `ray start` refuses to add a node to a cluster that is kept on 127.0.0.1, so do as ray.cluster_utils does.
    require_ray()
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    ports = {"node_manager_port": 0, "min_worker_port": 0, "max_worker_port": 0, "dashboard_agent_listen_port": None}
    Node(RayParams(gcs_address=GCS, num_cpus=2, object_store_memory=OBJECT_STORE, include_log_monitor=False, **ports))
    print("Joined", flush=True)
    signal.pause()
