"""Runs rendered Deployments as processes, with their commands, variables, secrets, volumes and probes.

Each pod has a loopback address of its own, and finds the others by name. It is no Kubernetes: nothing enforces a
network policy or a memory limit.
"""

import itertools
import json
import os
import random
import signal
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import grpc
import httpx
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from ablage_cli.local.children import spawn
from tests.deploy.dns import name_server
from tests.deploy.manifests import container, port_number
from tests.harness import ABLAGE, SERVICE_TOKEN, TOKEN, Api, eventually
from tests.scraping import scrape


def on_this_machine(pod, variables, mounts):
    """A command and its variables. With no mounts and no quota to be had, variables stand in for them."""
    for name, value in variables.items():
        for path, folder in mounts.items():
            if Path(value).is_relative_to(path):
                variables[name] = str(folder / Path(value).relative_to(path))
    quota = container(pod)["resources"]["limits"].get("cpu", "")
    return [*ABLAGE, *container(pod)["args"]], {"PATH": os.environ["PATH"], "ABLAGE_CORES": quota} | variables


class Pod:
    def __init__(self, name, template, ip, command, variables, log):
        self.name, self.template, self.ip, self.log = name, template, ip, log
        self.listed = False
        with log.open("wb") as output:
            self.process = spawn(command, env=variables, stdout=output, stderr=output, cwd="/")

    def address(self, port):
        return f"{self.ip}:{port_number(self.template, port)}"

    def api(self):
        return Api(f"http://{self.address('http')}")

    def metrics(self):
        return scrape(self.address("metrics"))

    def log_entries(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def passes(self, kind):
        assert self.process.poll() is None, f"{self.name} has ended"
        probe = container(self.template)[f"{kind}Probe"]
        with suppress(grpc.RpcError, httpx.TransportError):
            if "httpGet" in probe:
                url = f"http://{self.address(probe['httpGet']['port'])}{probe['httpGet']['path']}"
                return httpx.get(url, trust_env=False, verify=False).is_success
            with grpc.insecure_channel(self.address(probe["grpc"]["port"]), [("grpc.enable_http_proxy", 0)]) as channel:
                answer = HealthStub(channel).Check(HealthCheckRequest(service=probe["grpc"].get("service")), timeout=5)
                return answer.status == HealthCheckResponse.SERVING
        return False

    def become_ready(self):
        eventually(lambda: all(map(self.passes, ("startup", "readiness", "liveness"))), pause=0.1)
        self.listed = True
        return self

    def terminate(self):
        self.listed = False
        self.process.terminate()

    def exit_code(self):
        return self.process.wait(self.template["spec"]["terminationGracePeriodSeconds"])


class Cluster:
    def __init__(self, manifests, secrets, replaced, runtime, folder):
        self.manifests, self.replaced, self.runtime, self.folder = manifests, replaced, runtime, folder
        self.secrets = secrets | {
            # As `--from-file` makes them.
            "ablage-service": {"token": f"{SERVICE_TOKEN}\n"},
            "ablage-admin": {"token": f"{TOKEN}\n"},
        }
        self.pods = []
        network = f"127.{random.randrange(1, 255)}.{random.randrange(255)}"
        self._ips = (f"{network}.{host}" for host in itertools.count(1))

    def apply(self, **replicas):
        """A Deployment's replicas start together, after those that they call: that saves their pauses between tries."""
        deployments = self.manifests.of("Deployment")
        for names in (["ablage-events"], ["ablage-ingest"], deployments.keys() - {"ablage-events", "ablage-ingest"}):
            counts = {
                n: replicas.get(n.removeprefix("ablage-"), deployments[n]["spec"].get("replicas", 1)) for n in names
            }
            for pod in [self.start(name) for name, count in counts.items() for _ in range(count)]:
                pod.become_ready()

    def start(self, name):
        template, ip = self.manifests.pods[name], next(self._ips)
        variables = {
            key: value.replace("0.0.0.0:", f"{ip}:").replace("dns:///", f"dns://{self.name_server}/")
            for key, value in self._variables(container(template)).items()
        }
        volumes = {each["name"]: each for each in template["spec"]["volumes"]}
        mounts = {}
        for mount in container(template)["volumeMounts"]:
            claim = volumes[mount["name"]].get("persistentVolumeClaim", {}).get("claimName")
            mounts[mount["mountPath"]] = self.folder / (claim or f"{ip}-{mount['name']}")
            mounts[mount["mountPath"]].mkdir(exist_ok=True)
        self.pods.append(Pod(name, template, ip, *self.runtime(template, variables, mounts), self.folder / f"{ip}.log"))
        return self.pods[-1]

    def ready(self, name):
        return [pod for pod in self.pods if pod.listed and pod.name == name]

    def addresses(self, name):
        if not (service := self.manifests.of("Service").get(name)):
            return []
        assert service["spec"]["clusterIP"] == "None"
        selected = self.manifests.selected({"matchLabels": service["spec"]["selector"]})
        return [pod.ip for name in selected for pod in self.ready(name)]

    def _variables(self, container):
        variables = {}
        for source in container["envFrom"]:
            if "configMapRef" in source:
                variables |= self.manifests.of("ConfigMap")[source["configMapRef"]["name"]]["data"]
            elif source["secretRef"]["name"] in self.secrets or not source["secretRef"].get("optional"):
                variables |= self.secrets[source["secretRef"]["name"]]
        for entry in container["env"]:
            key = entry.get("valueFrom", {}).get("secretKeyRef")
            variables[entry["name"]] = self.secrets[key["name"]][key["key"]] if key else entry["value"]
        return {name: self.replaced.get(name, value) for name, value in variables.items()}


@contextmanager
def cluster(manifests, secrets, runtime=on_this_machine, **replaced):
    """`replaced` gives other values to variables that the manifests set."""
    if sys.platform != "linux":
        pytest.skip("Only Linux has a loopback address for every pod.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        running = Cluster(manifests, secrets, replaced, runtime, Path(folder))
        with name_server(running.addresses) as running.name_server:
            try:
                yield running
            finally:
                for pod in running.pods:
                    if pod.process.poll() is None:
                        os.killpg(pod.process.pid, signal.SIGKILL)
                    pod.process.wait()
                    # pytest shows it when the test fails.
                    notable = [line for line in pod.log.read_text().splitlines() if '"level": "info"' not in line]
                    print(f"{pod.name} at {pod.ip}", *notable, sep="\n", file=sys.stderr)


def production_secrets(database_url, s3_server, bucket):
    storage = {"ABLAGE_STORAGE_URL": f"s3://{bucket}/ablage"} | s3_server.variables
    return {"ablage-database": {"url": database_url}, "ablage-storage": storage}
