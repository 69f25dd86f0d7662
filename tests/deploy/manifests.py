"""The manifests as kubectl renders them."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
K8S = ROOT / "deploy/k8s"
# The top folder is the small start.
VARIANTS = {"small": K8S, "production": K8S / "production"}


class Manifests(list):
    def of(self, *kinds):
        return {each["metadata"]["name"]: each for each in self if each["kind"] in kinds}

    @property
    def pods(self):
        return {name: each["spec"]["template"] for name, each in self.of("Deployment", "StatefulSet").items()}

    def selected(self, selector):
        return {name for name, pod in self.pods.items() if selects(selector, pod["metadata"]["labels"])}


@functools.cache
def render(folder):
    if not shutil.which("kubectl"):
        pytest.skip("kubectl is missing. On Ubuntu, run: snap install kubectl --classic")
    # Without a cluster's address, nothing can be sent to one.
    rendered = subprocess.run(
        ["kubectl", "kustomize", folder], capture_output=True, text=True, env=os.environ | {"KUBECONFIG": os.devnull}
    )
    assert rendered.returncode == 0, rendered.stderr
    return Manifests(yaml.safe_load_all(rendered.stdout))


def container(pod):
    (only,) = pod["spec"]["containers"]
    return only


def port_number(pod, port):
    """Of a port that the pod declares, given by its name or number."""
    (number,) = (each["containerPort"] for each in container(pod)["ports"] if port in each.values())
    return number


def selects(selector, labels):
    tests = {"In": lambda rule: labels.get(rule["key"]) in rule["values"], "Exists": lambda rule: rule["key"] in labels}
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        tests[rule["operator"]](rule) for rule in selector.get("matchExpressions", [])
    )
