"""Turns gRPC statuses and the gateway's own refusals into HTTP errors."""

from dataclasses import dataclass

from grpc import Call, StatusCode
from grpc.aio import AioRpcError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from ablage_common.errors import HTTP_STATUS, Refusal

HTTP_STATUSES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.ALREADY_EXISTS: 409,
    StatusCode.ABORTED: 409,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.UNAVAILABLE: 503,
    StatusCode.CANCELLED: 503,
    StatusCode.DEADLINE_EXCEEDED: 503,
}
RETRY_AFTER_SECONDS = 1


@dataclass(frozen=True)
class Problem:
    code: int
    status: str
    message: str


def problem_of(error: Exception) -> Problem:
    match error:
        case Refusal():
            return Problem(error.http_status or HTTP_STATUSES[error.code], error.code.name, str(error))
        case AioRpcError() | Call():
            stated = dict(tuple(error.trailing_metadata() or ())).get(HTTP_STATUS)
            code = int(stated or HTTP_STATUSES.get(error.code(), 500))
            # Without a status from the service, the text is gRPC's own, and names internal addresses.
            away = code == 503 and not stated
            message = "A part of the archive is away or restarting. Try again shortly." if away else error.details()
            return Problem(code, error.code().name, message or "")
        case HTTPException(status_code=405):
            return Problem(405, "UNIMPLEMENTED", "This route does not take that method. See /openapi.json.")
        case HTTPException(status_code=404):
            return Problem(404, "NOT_FOUND", "There is no such route. See /openapi.json.")
        case HTTPException():
            return Problem(error.status_code, "INVALID_ARGUMENT", error.detail)
    return Problem(500, "INTERNAL", "The gateway met an error of its own. Its log has the details.")


def as_json(error: Exception) -> JSONResponse:
    problem = problem_of(error)
    headers = {}
    if problem.code == 401:
        headers["WWW-Authenticate"] = "Bearer"
    elif problem.code in (429, 503):
        headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
    return JSONResponse({"error": vars(problem)}, problem.code, headers)
