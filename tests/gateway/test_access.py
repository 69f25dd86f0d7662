"""Walks every route and every RPC, without credentials and with too few."""

import re
import subprocess
import uuid

import grpc
import httpx
import psycopg
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from ablage.v1.status_service_pb2 import GetStatusRequest
from ablage.v1.status_service_pb2_grpc import StatusServiceStub
from ablage_gateway import bindings
from ablage_gateway.backend import SERVED_BY_INGEST
from tests import harness, paper
from tests.harness import Api

SCOPES = ["read", "write", "admin"]
SERVICE = ("authorization", f"Bearer {harness.SERVICE_TOKEN}")

# Stated here apart from the .proto files, so that a scope which is loosened there is noticed. A call that is in
# neither list must need the admin scope, or be closed to users.
READ_CALLS = "GetDocument ListEvents GetText ListDocuments ListTags ListCorrespondents GetStatus GetCaller Read Follow "
READ_CALLS += "Download GetOriginal GetPreview"
WRITE_CALLS = "Upload Reserve Receive UpdateDocument ReprocessDocument ReprocessDocuments TrashDocument "
WRITE_CALLS += "RestoreDocument RenameTag RenameCorrespondent ReportImport"
LEAST_SCOPE = dict.fromkeys(READ_CALLS.split(), "read") | dict.fromkeys(WRITE_CALLS.split(), "write")


def too_few(call):
    return SCOPES[: SCOPES.index(LEAST_SCOPE.get(call, "admin"))]


def new_token(archive, scope):
    return archive.post("/v1/tokens", json={"name": f"{scope}-{uuid.uuid4()}", "scope": scope}).json()


@pytest.fixture(scope="module")
def secrets(archive):
    return {scope: new_token(archive, scope)["secret"] for scope in SCOPES}


def bare_channel(archive, service):
    return grpc.insecure_channel(f"unix:{archive.folder.sockets.resolve()}/{service}")


@pytest.fixture
def status_of(archive):
    def status(method, *metadata):
        service = method.containing_service.full_name
        channel = ingest if service in SERVED_BY_INGEST else events
        with pytest.raises(grpc.RpcError) as refusal:
            channel.unary_unary(f"/{service}/{method.name}")(b"", metadata=metadata, timeout=60)
        return refusal.value.code()

    with bare_channel(archive, "events") as events, bare_channel(archive, "ingest") as ingest:
        yield status


def test_every_route_refuses_missing_wrong_and_weak_tokens(archive, secrets):
    document_id = archive.file(paper.text_pdf(f"Geheim ist die Nummer {uuid.uuid4().int}"))["id"]
    paths = httpx.get(f"{archive.url}/openapi.json", trust_env=False).json()["paths"]
    operations = [(verb, path, operation) for path in paths for verb, operation in paths[path].items()]
    assert len(operations) > 20
    wrong = [
        "",
        "Bearer",
        "Bearer wrong",
        f"Basic {archive.token}",
        f"Bearer {harness.SERVICE_TOKEN}",
        "Bearer ü".encode(),
    ]
    for verb, path, operation in operations:
        url = re.sub(r"\{\w+\}", document_id, path)
        body = {"files": {"file": b"Hallo"}} if operation["operationId"] == "Upload" else {}
        for header in wrong:
            for sent in (body, {"content": b"{broken"}):
                answer = archive.request(verb, url, headers={"Authorization": header}, **sent)
                assert (answer.status_code, answer.json()["error"]["status"]) == (401, "UNAUTHENTICATED"), (verb, path)
        for scope in too_few(operation["operationId"]):
            answer = archive.request(verb, url, headers={"Authorization": f"Bearer {secrets[scope]}"}, **body)
            assert answer.status_code == 403, (verb, path, scope)
    assert archive.document(document_id)["version"] == 5


def test_every_rpc_refuses_missing_wrong_and_weak_credentials(status_of, secrets):
    methods = list(bindings.methods())
    assert len(methods) > 30
    admin = ("user-token", secrets["admin"])
    for method in methods:
        for metadata in ([], [admin], [("authorization", f"Bearer {secrets['admin']}")], [SERVICE, ("user-token", "")]):
            assert status_of(method, *metadata) == grpc.StatusCode.UNAUTHENTICATED, method.name
        internal = method.containing_service.name == "QueueService" or method.name in ("Append", "PutPreview")
        for scope in SCOPES if internal else too_few(method.name):
            status = status_of(method, SERVICE, ("user-token", secrets[scope]))
            assert status == grpc.StatusCode.PERMISSION_DENIED, (method.name, scope)


@pytest.mark.parametrize("service", ["events", "ingest", "worker"])
def test_health_is_open_and_reflection_needs_the_credential(archive, service):
    with bare_channel(archive, service) as channel:
        answer = HealthStub(channel).Check(HealthCheckRequest(), wait_for_ready=True, timeout=60)
        assert answer.status == HealthCheckResponse.SERVING
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            ProtoReflectionDescriptorDatabase(channel).get_services()
    assert "grpc.health.v1.Health" in ProtoReflectionDescriptorDatabase(archive.channel(service)).get_services()


def test_a_token_is_stored_hashed_names_its_events_and_ends_at_once(archive):
    created = new_token(archive, "write")
    name = created["token"]["name"]
    with psycopg.connect(archive.database_url) as connection:
        rows = str(connection.execute("SELECT tokens::text FROM tokens").fetchall())
    assert name in rows and created["secret"] not in rows and created["secret"].encode().hex() not in rows
    with Api(archive.url, created["secret"]) as user:
        assert user.events(user.upload(f"Notiz von {name}".encode()))[0]["actor"] == name
        archive.delete(f"/v1/tokens/{name}").raise_for_status()
        assert user.get("/v1/status").status_code == user.send_file(b"Zu spaet").status_code == 401


def test_internal_calls_can_use_tls(database_url, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    subprocess.run([*request.split(), "-keyout", key, "-out", cert], check=True, capture_output=True)
    with harness.up(tmp_path / "data", database_url=database_url, tls_cert=cert, tls_key=key, tls_ca=cert) as api:
        assert api.file(paper.text_pdf("Dieser Brief reist verschlüsselt"))["status"] == "filed"
        with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
            StatusServiceStub(api.channel()).GetStatus(GetStatusRequest())
