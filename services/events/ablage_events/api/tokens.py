import hashlib
import re
import secrets

from grpc import ServicerContext
from sqlalchemy import bindparam, delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert

from ablage.v1 import token_service_pb2 as pb
from ablage_common import context
from ablage_common.access import SCOPES
from ablage_common.errors import AlreadyExists, Conflict, Invalid, NotFound, Unauthenticated
from ablage_events.schema import tokens
from ablage_events.store import Store

FIRST_ADMIN = "admin"

_VALID = tokens.c.revoked_at.is_(None)
_IDENTIFY = select(tokens.c.name, tokens.c.scope).where(tokens.c.sha256 == bindparam("sha256"), _VALID)
_CREATE = insert(tokens).values(created_at=func.now()).on_conflict_do_nothing().returning(tokens.c.created_at)


class TokenService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def identify(self, secret: str) -> tuple[str, str]:
        """Looked up on every call, so that a revocation holds at once on every replica."""
        with self._store.direct.connect() as connection:
            row = connection.execute(_IDENTIFY, {"sha256": _hash(secret)}).first()
        if row is None:
            raise Unauthenticated("The token is unknown or revoked. Send a valid one as 'Authorization: Bearer TOKEN'.")
        return row.name, row.scope

    def install_first_admin(self, secret: str) -> None:
        """A new ABLAGE_TOKEN replaces the one before. One that was revoked stays revoked."""
        sha256 = _hash(secret)
        with self._store.engine.begin() as connection:
            if not connection.scalar(select(exists().where(tokens.c.sha256 == sha256))):
                connection.execute(
                    delete(tokens).where(tokens.c.name == FIRST_ADMIN, tokens.c.sha256 != sha256, _VALID)
                )
                connection.execute(_CREATE, {"sha256": sha256, "name": FIRST_ADMIN, "scope": "admin"})

    def CreateToken(self, request: pb.CreateTokenRequest, call: ServicerContext) -> pb.CreateTokenResponse:
        if not re.fullmatch(r"\w[\w.@-]{0,63}", request.name):
            raise Invalid("A token's name has up to 64 letters, digits, dots, dashes, underscores or @.")
        if request.scope not in SCOPES:
            raise Invalid(f"The scope must be one of: {', '.join(SCOPES)}.")
        secret = secrets.token_hex(24)
        with self._store.direct.connect() as connection:
            row = {"sha256": _hash(secret), "name": request.name, "scope": request.scope}
            created_at = connection.scalar(_CREATE, row)
        if created_at is None:
            raise AlreadyExists(f"There is a token named '{request.name}'. Revoke it, or choose another name.")
        token = pb.Token(name=request.name, scope=request.scope, created_at=created_at)
        return pb.CreateTokenResponse(token=token, secret=secret)

    def ListTokens(self, request: pb.ListTokensRequest, call: ServicerContext) -> pb.ListTokensResponse:
        query = select(tokens.c.name, tokens.c.scope, tokens.c.created_at).where(_VALID).order_by(tokens.c.name)
        with self._store.direct.connect() as connection:
            return pb.ListTokensResponse(tokens=[pb.Token(**row._asdict()) for row in connection.execute(query)])

    def RevokeToken(self, request: pb.RevokeTokenRequest, call: ServicerContext) -> pb.RevokeTokenResponse:
        with self._store.engine.begin() as connection:
            # The lock keeps two admins from revoking each other at once.
            valid = select(tokens.c.name, tokens.c.scope).where(_VALID).order_by(tokens.c.name).with_for_update()
            scopes = {name: scope for name, scope in connection.execute(valid)}  # noqa: C416
            if request.name not in scopes:
                raise NotFound(f"There is no token named '{request.name[:64]}'.")
            if scopes.pop(request.name) == "admin" and "admin" not in scopes.values():
                raise Conflict("This is the last admin token. Create another one first.")
            connection.execute(
                update(tokens).where(tokens.c.name == request.name, _VALID).values(revoked_at=func.now())
            )
        return pb.RevokeTokenResponse()

    def GetCaller(self, request: pb.GetCallerRequest, call: ServicerContext) -> pb.GetCallerResponse:
        return pb.GetCallerResponse(name=context.current().actor, scope=context.current().scope)


def _hash(secret: str) -> bytes:
    """Tokens are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).digest()
