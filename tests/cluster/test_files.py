"""The files in deploy/ agree with each other and with the package. `test_ray` runs serve.yaml itself."""

import tomllib
from importlib.metadata import version

import yaml

from tests.cluster.nodes import ROOT


def test_kuberay_deploys_serve_yaml_on_the_pinned_ray():
    spec = yaml.safe_load((ROOT / "deploy/kuberay.yaml").read_text())["spec"]
    assert yaml.safe_load(spec["serveConfigV2"]) == yaml.safe_load((ROOT / "deploy/serve.yaml").read_text())
    assert spec["rayClusterConfig"]["rayVersion"] == version("ray")


def test_the_images_context_has_all_that_the_package_is_built_from():
    ignored = (ROOT / "deploy/Dockerfile.dockerignore").read_text().splitlines()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = [project["project"]["readme"], *project["project"]["license-files"]]
    needed += project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert {path.split("/")[0] for path in needed} <= {line.strip("!/") for line in ignored if line.startswith("!")}
