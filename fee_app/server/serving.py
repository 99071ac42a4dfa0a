"""Start the server on loopback, and print its link."""

import asyncio
import errno
import gc
import getpass
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from importlib.resources import files
from urllib.parse import urlencode

import panel as pn
from bokeh.server.server import Server
from panel.viewable import Viewable
from tornado.ioloop import PeriodicCallback
from tornado.web import StaticFileHandler

from fee_app.server.aids import Help
from fee_app.server.browser import open_privately
from fee_app.server.downloads import Downloads
from fee_app.server.fluid import Fluid, Retraced
from fee_app.server.frames import Frames
from fee_app.server.gate import guard
from fee_app.server.jobs import Alive, Job, Jobs
from fee_app.server.labelling import Decisions, Guidelines, Queues
from fee_app.server.paths import Folders, Uploaded, Uploads
from fee_app.server.pictures import About, Attention, Thumbnail
from fee_app.server.preparing import preparing
from fee_app.server.shell import configure, open_visit
from fee_app.ui.hub import Hub
from pipelines.errors import UserError
from pipelines.labels.people import sign, token_of
from pipelines.project.address import DEFAULT_PORT, HOST, note_port
from pipelines.project.folder import Project
from pipelines.review.inviting import link

ROUTES = {
    r"/api/frames": Frames,
    r"/api/fluid": Fluid,
    r"/api/retraced": Retraced,
    r"/api/queue": Queues,
    r"/api/decisions": Decisions,
    r"/api/help/(score|related|labels|current|outline|outlines)": Help,
    r"/api/help/about": About,
    r"/api/help/attention": Attention,
    r"/api/thumbnail": Thumbnail,
    r"/api/guideline": Guidelines,
    r"/api/jobs": Jobs,
    r"/api/jobs/([\w-]+)/(log|cancel|resume)": Job,
    r"/api/folders": Folders,
    r"/api/uploads": Uploads,
    r"/api/uploaded": Uploaded,
    r"/api/alive": Alive,
    r"/api/download/(\w+)(\.\w+)": Downloads,
}
LARGEST_REQUEST = 8 << 20  # bytes
HOUSEKEEPING = 2000  # milliseconds
COLLECTIONS = (20_000, 1, 200)  # The young generations stay small, so that collecting them stalls no page.


class Code(StaticFileHandler):
    """The app's own scripts, styles and logo."""

    def set_extra_headers(self, path: str) -> None:
        self.set_header("Cache-Control", "no-cache")  # Checked at each load, so that an upgrade takes effect.


def serve(
    project: Project, *, port: int | None = None, browser: bool = True, opening: Mapping[str, str] | None = None
) -> None:
    """Serve until interrupted. The default port is the first free one from 5006, and 0 lets the system choose.

    `opening` holds the page and the settings that the browser opens at. The printed link leads to the Overview.
    """
    refusal = f"A server is already running on {project.root}. Use its link, or stop it first."
    with project.exclusively("server", refusal=refusal):
        hub = Hub(project)
        server = _listen(hub, port)
        guard(server._tornado, project)
        server.start()
        gc.freeze()  # Else a full collection walks every imported library, and stalls a page.
        gc.set_threshold(*COLLECTIONS)
        with suppress(OSError):  # A full disk must not keep people from their project.
            note_port(project, server.port)
        address = link(project, token_of(project), port=server.port)
        _announce(address, server.port)
        if browser and "SSH_CONNECTION" not in os.environ:
            first_page = f"{address}&{urlencode(opening)}" if opening else address
            threading.Thread(target=_open_browser, args=[project, first_page], daemon=True).start()
        keep_house = partial(asyncio.to_thread, hub.keep_house)
        server.io_loop.add_callback(keep_house)
        PeriodicCallback(keep_house, HOUSEKEEPING).start()
        server.io_loop.asyncio_loop.add_signal_handler(signal.SIGTERM, server.io_loop.stop)
        with preparing(hub):
            server.io_loop.start()


def _listen(hub: Hub, port: int | None) -> Server:
    """Returns a server that has its port, and has not started."""
    configure()
    logging.getLogger("tornado.access").disabled = True  # Its lines would hold tokens.
    routes = [(pattern, route, {"hub": hub}) for pattern, route in ROUTES.items()]
    code = (r"/app/([\w/]+\.(?:js|css|svg))", Code, {"path": str(files("fee_app"))})

    def visit() -> Viewable:
        return open_visit(hub)

    candidates = range(DEFAULT_PORT, DEFAULT_PORT + 100) if port is None else [port]
    for candidate in candidates:
        try:
            return pn.io.server.get_server(
                {"/": visit},
                address=HOST,
                port=candidate,
                title="FEE Workbench",
                location=False,
                extra_patterns=[*routes, code],
                # Tunnels and proxies change the origin. A socket needs a signed token, which no other site can get.
                websocket_origin=["*"],
                sign_sessions=True,
                secret_key=sign(hub.project, "sessions").encode(),
                include_cookies=[],
                include_headers=[],
                http_server_kwargs={"max_body_size": LARGEST_REQUEST},
            )
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    raise UserError(f"Port {candidate} is in use. Choose another with --port.")


def _open_browser(project: Project, address: str) -> None:
    with suppress(OSError):  # The link is printed too.
        open_privately(address, project.cache / "open.html")


def _announce(address: str, port: int) -> None:
    if "SSH_CONNECTION" in os.environ:
        tunnel = f"ssh -N -L {port}:{HOST}:{port} {getpass.getuser()}@{socket.gethostname()}"
        print(f"On your own computer, open a tunnel with:\n{tunnel}", file=sys.stderr)
    print("Open this link, and keep it to yourself. Ctrl+C stops the server.", file=sys.stderr, flush=True)
    print(address, flush=True)
