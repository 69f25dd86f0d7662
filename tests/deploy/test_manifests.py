"""The schema, and what a cluster would refuse or get wrong although the schema allows it."""

import json
import re
import shutil
from decimal import Decimal

import pytest
from kubernetes_validate import validate

from ablage_common.server import GRACE_SECONDS
from ablage_common.stages import STAGES
from ablage_events.settings import EventsSettings
from ablage_gateway.settings import GatewaySettings
from ablage_ingest.settings import IngestSettings
from ablage_pipeline.settings import PipelineSettings
from tests.deploy.manifests import K8S, ROOT, VARIANTS, container, port_number, render, selects

# The first with gRPC probes as a stable feature, and the newest that the validator knows.
VERSIONS = ("1.27", "1.37")
SETTINGS = {"events": EventsSettings, "ingest": IngestSettings, "gateway": GatewaySettings}
WORKERS = {"extract", "ocr", "enrich"}
UNITS = {"m": Decimal("0.001"), "": 1, "Mi": 2**20, "Gi": 2**30}


@pytest.fixture(scope="module", params=VARIANTS)
def manifests(request, tmp_path_factory):
    """With the optional parts switched on, as a user does it."""
    copy = shutil.copytree(K8S, tmp_path_factory.mktemp("k8s") / "k8s")
    kustomization = copy / request.param / "kustomization.yaml"
    kustomization.write_text(kustomization.read_text().replace("# - ../", "- ../"))
    return render(copy / VARIANTS[request.param].relative_to(K8S))


def short(names):
    return {name.removeprefix("ablage-") for name in names}


def amount(quantity, *units):
    number, unit = re.fullmatch(r"(\d+)(\D*)", quantity).groups()
    assert unit in units, quantity
    return int(number) * UNITS[unit]


def values(tree, key):
    """Every value under the key, at any depth."""
    if isinstance(tree, dict):
        yield from ([tree[key]] if key in tree else [])
        tree = list(tree.values())
    for branch in tree if isinstance(tree, list) else []:
        yield from values(branch, key)


def secrets(pod):
    return {each["name"] for key in ("secretRef", "secretKeyRef") for each in values(pod, key)}


def allowed(manifests, direction, name, peer, port):
    """Whether the policies of the pod let it through. The peer is a pod's name, or None for the outside."""
    labels = {name: pod["metadata"]["labels"] for name, pod in manifests.pods.items()}
    policies = [
        policy["spec"]
        for policy in manifests.of("NetworkPolicy").values()
        if direction.capitalize() in policy["spec"]["policyTypes"]
        and selects(policy["spec"]["podSelector"], labels[name])
    ]

    def fits(rule):
        peers = rule.get("from") or rule.get("to")
        return (not rule.get("ports") or port in values(rule, "port")) and (
            not peers or (peer and any(selects(each, labels[peer]) for each in values(peers, "podSelector")))
        )

    return not policies or any(fits(rule) for policy in policies for rule in policy.get(direction, []))


@pytest.mark.parametrize("version", VERSIONS)
def test_every_object_fits_the_strict_schema(manifests, version):
    for each in manifests:
        if not each["apiVersion"].startswith("monitoring.coreos.com/"):
            assert validate(each, version, strict=True) == version


def test_names_are_valid_and_all_is_in_one_namespace(manifests):
    for each in manifests:
        assert re.fullmatch("[a-z]([a-z0-9-]{0,50}[a-z0-9])?", each["metadata"]["name"])
        assert each["metadata"].get("namespace") == (None if each["kind"] == "Namespace" else "ablage")
    for pod in manifests.pods.values():
        for port in container(pod)["ports"]:
            assert re.fullmatch("[a-z][a-z0-9-]{0,14}", port["name"])


def test_requests_are_real_quantities_within_their_limits(manifests):
    for pod in manifests.pods.values():
        requests, limits = (container(pod)["resources"][key] for key in ("requests", "limits"))
        assert 0 < amount(requests["memory"], "Mi", "Gi") <= amount(limits["memory"], "Mi", "Gi")
        assert 0 < amount(requests["cpu"], "m", "") <= amount(limits.get("cpu", requests["cpu"]), "m", "")
    for size in [*values(manifests, "sizeLimit"), *values(manifests, "storage")]:
        assert amount(size, "Mi", "Gi")


def test_every_selector_finds_its_pods(manifests):
    for name, each in manifests.of("Deployment", "StatefulSet", "PodDisruptionBudget").items():
        assert manifests.selected(each["spec"]["selector"]) == {name}
    for selector in [*values(manifests, "podSelector"), *values(manifests, "labelSelector")]:
        assert manifests.selected(selector)
        assert {name for names in values(selector, "values") for name in names} <= manifests.pods.keys()
    assert manifests.of("PodDisruptionBudget").keys() == manifests.of("Deployment").keys()


def test_services_probes_and_the_ingress_point_at_ports_that_exist(manifests):
    for service in manifests.of("Service").values():
        (name,) = manifests.selected({"matchLabels": service["spec"]["selector"]})
        for port in service["spec"]["ports"]:
            assert port_number(manifests.pods[name], port.get("targetPort", port["port"]))
    for pod in manifests.pods.values():
        for probe in [*values(pod, "grpc"), *values(pod, "httpGet")]:
            assert port_number(pod, probe["port"])
    (backend,) = values(manifests.of("Ingress"), "service")
    assert [port["name"] for port in manifests.of("Service")[backend["name"]]["spec"]["ports"]] == [
        backend["port"]["name"]
    ]


def test_what_a_pod_refers_to_exists(manifests):
    for name, workload in manifests.of("Deployment", "StatefulSet").items():
        pod = manifests.pods[name]
        claims = [claim["metadata"] for claim in workload["spec"].get("volumeClaimTemplates", [])]
        assert set(values(container(pod)["volumeMounts"], "name")) == set(
            values(pod["spec"]["volumes"] + claims, "name")
        )
        assert set(values(pod, "claimName")) <= manifests.of("PersistentVolumeClaim").keys()
        assert set(values(pod, "serviceAccountName")) <= manifests.of("ServiceAccount").keys()
        assert {each["name"] for each in values(pod, "configMapRef")} <= manifests.of("ConfigMap").keys()


def test_every_variable_is_a_setting_of_its_service(manifests):
    def known(settings):
        return {f"ABLAGE_{name.upper()}" for name in settings.model_fields} | {"PGPASSWORD", "TMPDIR"}

    for name in manifests.of("Deployment"):
        own = container(manifests.pods[name])
        assert set(values(own["env"], "name")) - secrets(own) <= known(SETTINGS.get(own["name"], PipelineSettings))
    (shared,) = manifests.of("ConfigMap").values()
    assert shared["data"].keys() <= known(PipelineSettings)


def test_each_stage_has_one_deployment_that_can_size_itself(manifests):
    workers = [container(manifests.pods[f"ablage-{name}"]) for name in WORKERS]
    assert sorted(stage for worker in workers for stage in worker["args"][2].split(",")) == sorted(STAGES)
    assert all("cpu" in worker["resources"]["limits"] for worker in workers)


def test_the_autoscaler_alone_sets_the_replicas_of_ocr(manifests):
    (scaler,) = manifests.of("HorizontalPodAutoscaler").values()
    assert scaler["spec"]["scaleTargetRef"]["name"] == "ablage-ocr"
    assert "replicas" not in manifests.of("Deployment")["ablage-ocr"]["spec"]


def test_every_pod_is_restricted(manifests):
    for pod in manifests.pods.values():
        spec, context = pod["spec"], pod["spec"]["securityContext"]
        assert (spec["automountServiceAccountToken"], spec["enableServiceLinks"]) == (False, False)
        assert (
            context["runAsNonRoot"] and context["runAsUser"] and context["seccompProfile"] == {"type": "RuntimeDefault"}
        )
        assert container(pod)["securityContext"] == {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        }
        assert not re.search('"host(Path|Network|PID|IPC|Port)"', json.dumps(pod))


def test_a_pod_has_time_to_finish_its_calls(manifests):
    for pod in manifests.pods.values():
        pauses = [int(hook["exec"]["command"][1]) for hook in values(pod, "preStop")]
        assert pod["spec"]["terminationGracePeriodSeconds"] > sum(pauses) + GRACE_SECONDS


def test_a_secret_reaches_only_its_owners(manifests):
    owners = {
        "ablage-service": {"events", "ingest", "gateway", *WORKERS},
        "ablage-admin": {"events"},
        "ablage-database": {"events", "postgres"},
        "ablage-storage": {"ingest"},
        "ablage-mail": {"ingest"},
        "ablage-llm": {"enrich"},
    }
    for name, pod in manifests.pods.items():
        assert all(short([name]) <= owners[secret] for secret in secrets(pod))
        assert name == "ablage-ingest" or not list(values(pod, "claimName"))


def test_there_is_no_password_and_the_docs_tell_how_to_make_each(manifests):
    assert not manifests.of("Secret")
    assert not re.search(r"://[^/\"]*:[^/\"]*@", json.dumps(manifests))
    plain = [entry["name"] for env in values(manifests, "env") for entry in env if "value" in entry]
    assert not re.search("TOKEN|PASSWORD|KEY", str([plain, list(values(manifests, "data"))]))
    page = (ROOT / "docs/kubernetes.md").read_text()
    assert all(f"create secret generic {name} " in page for name in secrets(manifests))


def test_the_network_follows_who_owns_what(manifests):
    reachable = {
        (*short([source]), *short([target]))
        for source in manifests.pods
        for target, pod in manifests.pods.items()
        for port in values(container(pod)["ports"], "containerPort")
        if allowed(manifests, "egress", source, target, port) and allowed(manifests, "ingress", target, source, port)
    }
    expected = {(source, "events") for source in ("gateway", "ingest", *WORKERS)}
    expected |= {(source, "ingest") for source in ("gateway", "extract", "ocr")}
    # llama-server's usual port is the gateway's, which is open to all.
    expected |= {("enrich", "gateway")} | ({("events", "postgres")} if manifests.of("StatefulSet") else set())
    assert reachable == expected


def test_only_the_gateway_is_open_and_those_who_read_files_cannot_get_out(manifests):
    def pods_with(direction):
        ports = set(values(manifests.of("NetworkPolicy"), "port")) - {"metrics"}
        return short(
            name for name in manifests.pods for port in ports if allowed(manifests, direction, name, None, port)
        )

    assert pods_with("ingress") == {"gateway"}
    assert pods_with("egress") == {"ingest", "enrich"} | (set() if manifests.of("StatefulSet") else {"events"})
