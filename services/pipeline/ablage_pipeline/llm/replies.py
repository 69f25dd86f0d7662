"""What a server's reply means. Its own words are never passed on, since they can quote the key or the document."""

import re
from dataclasses import dataclass
from typing import Any

from ablage_pipeline.llm.answer import REASONING_START
from ablage_pipeline.llm.breaker import RateLimited
from ablage_pipeline.llm.connection import Reply
from ablage_pipeline.work import GiveUp, StageFailed, TryAgain

# Servers that quote the request do so after their complaint.
COMPLAINT_CHARACTERS = 400
TOO_LONG = re.compile(r"context.(length|size|window)|maximum context|too many tokens|(prompt|input) is too long")
WRONG_KEY = re.compile(r"(invalid|incorrect|valid|missing).api.key|api.key.(is )?(not valid|invalid)")
WRONG_MODEL = re.compile(
    r"model.{0,100}(not.found|not exist|is required|name is missing)"
    r"|(invalid|unknown|no such|not a valid|provide a).model"
)


@dataclass(frozen=True)
class Completion:
    content: str
    model: str
    cut_off: bool
    reasoned: bool


def completion_in(reply: Reply) -> Completion | None:
    match reply.status, reply.body:
        case 200, {"choices": [{"message": dict(message)} as choice, *_]}:
            content = _text(message.get("content"))
            # OpenAI hides the reasoning, so all that shows of it is an empty answer.
            reasoned = (
                not content
                or REASONING_START.match(content)
                or message.get("reasoning_content")
                or message.get("reasoning")
            )
            model = reply.body.get("model")
            return Completion(
                content,
                model if isinstance(model, str) else "",
                choice.get("finish_reason") == "length",
                bool(reasoned),
            )
        case 400, _ if "output limit was reached" in complaint_in(reply):
            # OpenAI's other way to say that reasoning has used up the answer.
            return Completion("", "", cut_off=True, reasoned=True)
    return None


def complaint_in(reply: Reply) -> str:
    """In small letters."""
    error = reply.body.get("error", reply.body) if isinstance(reply.body, dict) else reply.body
    if isinstance(error, dict) and "message" in error:
        error = " ".join(str(error.get(key) or "") for key in ("param", "code", "type", "message"))
    return str(error)[:COMPLAINT_CHARACTERS].lower()


def fault_in(reply: Reply, address: str, model: str) -> StageFailed | None:
    """The fault for which any other request would fail too. None where this request itself was refused."""
    server, status, complaint = f"The LLM server at {address}", reply.status, complaint_in(reply)
    # OpenAI's 403 can mean a good key whose project may not use the model.
    if status in (400, 403, 404, 422) and WRONG_MODEL.search(complaint):
        return GiveUp(no_model(address, model, f"HTTP {status}"))
    if status in (401, 403) or (status == 400 and WRONG_KEY.search(complaint)):
        return GiveUp(f"{server} refused the API key (HTTP {status}). Check ABLAGE_LLM_API_KEY.")
    if status == 402 or (status == 429 and "insufficient_quota" in complaint):
        return GiveUp(f"{server} says that the account's credit or quota is used up (HTTP {status}).")
    if status in (404, 405) or 300 <= status < 400:
        return GiveUp(
            f"{server} has no such path or no model '{model}' (HTTP {status}). "
            "Check ABLAGE_LLM_URL, which should end in /v1, and ABLAGE_LLM_MODEL."
        )
    if status in (429, 503):
        kind = RateLimited if status == 429 else TryAgain
        return kind(f"{server} is busy or still starting (HTTP {status}).", reply.retry_after_seconds)
    if status in (400, 413, 422):
        return None
    if status == 200:
        return TryAgain(f"{server} sent something other than a chat completion in JSON. Check ABLAGE_LLM_URL.")
    advice = "It lacks the memory for this model." if "memory" in complaint else "See its log."
    return TryAgain(f"{server} failed (HTTP {status}). {advice}", reply.retry_after_seconds)


def no_model(address: str, model: str, sign: str) -> str:
    if not model:
        return f"The LLM server at {address} needs the name of a model. Set ABLAGE_LLM_MODEL."
    return f"The LLM server at {address} has no model '{model}' ({sign}). Install it there, or check ABLAGE_LLM_MODEL."


def lists(reply: Reply, model: str) -> bool | None:
    """Whether a reply from /models has the model. None if it is no such list."""
    match reply.status, reply.body:
        case 200, {"data": list(entries)}:
            # Ollama adds a tag and Google a prefix.
            names = (model, f"{model}:latest", f"models/{model}")
            known = [entry for entry in entries if isinstance(entry, dict)]
            # llama-server answers to any name, except as a router, whose models have a status.
            return any(e.get("id") in names or (e.get("owned_by") == "llamacpp" and "status" not in e) for e in known)
        case 200, {"data": None}:
            # Ollama, before the first model is pulled.
            return False
    return None


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(_text(part.get("text")) for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""
