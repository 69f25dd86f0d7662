"""Fills the templates. Every value is escaped, and the page may load nothing but our own files."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from starlette.responses import HTMLResponse

from ablage_common.stages import STAGES
from ablage_gateway.web import addresses, assets

if TYPE_CHECKING:
    from jinja2 import Environment

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Vary": "Accept-Language, Cookie",
}


def render(template: str, status: int, values: dict[str, Any]) -> HTMLResponse:
    return HTMLResponse(_environment().get_template(f"{template}.html").render(values), status, HEADERS)


@cache
def _environment() -> "Environment":
    # A gateway that only serves REST is spared its memory.
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "static": f"/static/{assets.version()}",
        "address": addresses.address,
        "hit_address": addresses.of_hit,
        "STAGES": STAGES,
    }
    return environment
