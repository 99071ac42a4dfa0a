"""Sign-in. Nothing but the app's own code is served without a valid token.

The token travels in the link, and in a header on the page's own requests. There are no cookies: browsers send those to
every port of a host, and other people's servers share a login node's loopback.
"""

from typing import Any

from tornado.httputil import HTTPHeaders, HTTPMessageDelegate, HTTPServerRequest
from tornado.web import Application, OutputTransform, RequestHandler

from pipelines.labels.people import Person, identify
from pipelines.project.folder import Project

CODE = ("/static/", "/app/")
SOCKET = "/ws"  # Bokeh admits only the signed session token of a page that was served.
REFUSAL = "This link has no valid token. Use the whole link that `fee serve` or `fee invite` printed.\n"


def person_of(project: Project, request: HTTPServerRequest) -> Person | None:
    token = request.headers.get("X-Fee-Token") or request.query_arguments.get("token", [b""])[-1].decode("latin-1")
    return identify(project, token)


class Refusal(RequestHandler):
    def prepare(self) -> None:
        self.set_status(403)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(REFUSAL)


class Hardening(OutputTransform):
    def transform_first_chunk(
        self, status_code: int, headers: HTTPHeaders, chunk: bytes, finishing: bool
    ) -> tuple[int, HTTPHeaders, bytes]:
        headers["Referrer-Policy"] = "no-referrer"  # The link holds the token.
        headers["X-Content-Type-Options"] = "nosniff"
        return status_code, headers, chunk


def guard(application: Application, project: Project) -> None:
    """Put the check before the router, so that it covers every route, Panel's and Bokeh's too."""
    route = application.find_handler

    def find_handler(request: HTTPServerRequest, **options: Any) -> HTTPMessageDelegate:
        public = request.path == SOCKET or request.path.startswith(CODE)
        if public or person_of(project, request):
            return route(request, **options)
        return application.get_handler_delegate(request, Refusal)

    application.find_handler = find_handler  # type: ignore[method-assign, assignment]
    application.add_transform(Hardening)
