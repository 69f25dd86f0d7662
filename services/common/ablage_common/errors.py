"""The ways in which a call is refused. The message names the cause and what to do."""

from grpc import Call, StatusCode

# The trailing metadata that carries `Refusal.http_status`.
HTTP_STATUS = "http-status"


class Refusal(Exception):
    code: StatusCode
    # Set where the code alone does not say enough.
    http_status: int | None = None


class Invalid(Refusal):
    code = StatusCode.INVALID_ARGUMENT


class TooLarge(Invalid):
    http_status = 413


class Unsupported(Invalid):
    http_status = 415


class Unauthenticated(Refusal):
    code = StatusCode.UNAUTHENTICATED


class Forbidden(Refusal):
    code = StatusCode.PERMISSION_DENIED


class NotFound(Refusal):
    code = StatusCode.NOT_FOUND


class AlreadyExists(Refusal):
    code = StatusCode.ALREADY_EXISTS


class Conflict(Refusal):
    code = StatusCode.ABORTED


class Busy(Refusal):
    code = StatusCode.RESOURCE_EXHAUSTED


class Unavailable(Refusal):
    code = StatusCode.UNAVAILABLE
    # Tells a service's own word apart from gRPC's when it cannot reach the service.
    http_status = 503


class CannotStart(Exception):
    """A service lacks something that only its operator can give it."""


def explain(error: BaseException) -> str:
    """One line for a log or an event."""
    return error.details() if isinstance(error, Call) else str(error) or type(error).__name__
