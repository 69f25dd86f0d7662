"""The web app: pages rendered on the server, from the same gRPC calls that REST makes."""

from starlette.routing import BaseRoute, Route

from ablage_gateway.backend import Backend
from ablage_gateway.web import assets
from ablage_gateway.web.pages import actions, adding, attention, document, editing, files, labels, search, signin
from ablage_gateway.web.visit import Page, endpoint

# The method, the path, the page, and the scope that the visitor's token must have.
PAGES: tuple[tuple[str, str, Page, str | None], ...] = (
    ("GET", "/signin", signin.show, None),
    ("POST", "/signin", signin.sign_in, None),
    ("POST", "/signout", signin.sign_out, None),
    ("GET", "/", search.show, "read"),
    ("GET", "/documents/{id}", document.show, "read"),
    ("POST", "/documents/{id}", editing.save, "write"),
    ("GET", "/documents/{id}/original", files.original, "read"),
    ("GET", "/documents/{id}/preview", files.preview, "read"),
    ("GET", "/documents/{id}/view", files.view, "read"),
    ("POST", "/actions/{name}", actions.run, "write"),
    ("POST", "/upload", adding.upload, "write"),
    ("POST", "/samples", adding.add_samples, "write"),
    ("GET", "/progress", adding.progress, "read"),
    ("GET", "/attention", attention.show, "read"),
    ("POST", "/attention", attention.reprocess, "write"),
    ("GET", "/labels/{kind}", labels.show, "read"),
    ("POST", "/labels/{kind}", labels.rename, "write"),
    ("GET", "/labels/{kind}/names", labels.names, "read"),
)


def routes(backend: Backend) -> list[BaseRoute]:
    return [
        *(Route(path, endpoint(backend, page, scope), methods=[method]) for method, path, page, scope in PAGES),
        Route("/static/{version}/{name}", assets.serve),
    ]
