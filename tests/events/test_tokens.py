import pytest

from ablage.v1.token_service_pb2 import CreateTokenRequest, RevokeTokenRequest
from ablage_common.errors import AlreadyExists, Conflict, Invalid, Unauthenticated
from ablage_events.api.tokens import TokenService


@pytest.fixture
def tokens(store):
    service = TokenService(store)
    service.install_first_admin("first")
    return service


def test_a_new_first_admin_token_replaces_the_old_one(tokens):
    tokens.install_first_admin("second")
    assert tokens.identify("second") == ("admin", "admin")
    with pytest.raises(Unauthenticated):
        tokens.identify("first")


def test_a_revoked_first_admin_token_does_not_come_back_with_a_restart(tokens):
    tokens.CreateToken(CreateTokenRequest(name="anna", scope="admin"), None)
    tokens.RevokeToken(RevokeTokenRequest(name="admin"), None)
    tokens.install_first_admin("first")
    with pytest.raises(Unauthenticated):
        tokens.identify("first")


def test_the_last_admin_token_cannot_be_revoked(tokens):
    tokens.CreateToken(CreateTokenRequest(name="scanner", scope="write"), None)
    with pytest.raises(Conflict, match="last admin"):
        tokens.RevokeToken(RevokeTokenRequest(name="admin"), None)


@pytest.mark.parametrize(
    ("name", "scope", "refusal"),
    [
        ("admin", "read", AlreadyExists),
        ("system:worker", "read", Invalid),
        ("", "read", Invalid),
        ("a", "all", Invalid),
    ],
)
def test_a_token_needs_a_name_of_its_own_and_a_known_scope(tokens, name, scope, refusal):
    with pytest.raises(refusal):
        tokens.CreateToken(CreateTokenRequest(name=name, scope=scope), None)
