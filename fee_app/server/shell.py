"""The page around every page."""

import logging
import warnings
from functools import cache, partial
from importlib import import_module
from importlib.resources import files

import bokeh
import panel as pn
from bokeh.document import Document
from jinja2 import Template
from panel.io.resources import get_env
from panel.reactive import Syncable
from panel.viewable import Viewable

from fee_app.components import controls, gallery, labeller, player  # noqa: F401  A tab learns them as it loads.
from fee_app.components.flex import Part
from fee_app.pages import GROUP_STARTS, PAGES
from fee_app.plots.style import COLOUR_MAPS, theme
from fee_app.server.gate import token_key
from fee_app.ui.browser_tab import BrowserTab, report
from fee_app.ui.hub import Hub
from fee_app.ui.visit import Visit
from pipelines.labels.access import Right, may
from pipelines.labels.people import identify
from pipelines.tables.latex import SUBSCRIPT

COMPONENTS = files("fee_app.components")


def configure() -> None:
    """Set Panel up for this process."""
    pn.config.raw_css = [_style("widgets")]
    pn.config.exception_handler = report
    Syncable._debounce = 0  # Panel would wait 50 ms before it acts on any field. Our watchers merge changes themselves.
    for chatty in ("bokeh.core.validation.check", "bokeh.server.util"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    # BokehJS takes a model that came in a patch for one that it made, and sends it whole with its first click. The
    # server rightly goes on with its own copy.
    warnings.filterwarnings("ignore", "reference already known")
    # A tab that closes in the middle of an update is no fault.
    logging.getLogger("asyncio").addFilter(lambda record: "WebSocketClosedError" not in record.getMessage())


def open_visit(hub: Hub) -> Viewable:
    """Returns the document of a new tab, open at the page that its address names."""
    query = {name: values[-1].decode(errors="replace") for name, values in pn.state.session_args.items()}
    token = query.get("token", "")
    shade = "light" if query.get("theme") == "light" else "dark"
    person = identify(hub.project, token)
    if person is None:  # A socket's session that the server has forgotten.
        return pn.pane.Str("Open your link again.")
    document = pn.state.curdoc
    document.on_session_destroyed(lambda _: _forget(document))
    document.theme = theme(shade)
    document.config.update(reconnect_session=False, notifications=None, notify_connection_status=False)
    browses = may(person, Right.BROWSE)
    pages = PAGES if browses else {"label": PAGES["label"]}
    tab = BrowserTab(hub, {name: partial(_build_page, name) for name in pages}, person, token, shade, document)
    tab.go(query)
    about = {
        "theme": shade,
        "pages": pages,
        "group_starts": GROUP_STARTS,
        "who": f"{hub.project.root.name} · {person.name}" if browses else person.name,
        "config": {
            "page": tab.visit.page,
            "tokenKey": token_key(hub.project),
            "may": {right.name.lower(): may(person, right) for right in Right},
            "colours": list(COLOUR_MAPS.items()),
            "subscript": SUBSCRIPT.pattern,
            "mathematics": f"static/js/bokeh-mathjax.min.js?v={bokeh.__version__}",
        },
    }
    template = pn.Template(_template())
    template.add_variable("fee", about | _static())
    template.add_panel("stage", tab.root)
    return template


def _forget(document: Document) -> None:
    """Take a closed tab out of Panel's table of what is drawn. Panel leaves a template's parts there for good."""
    for key, (_, _, drawn_in, _) in list(pn.state._views.items()):
        if drawn_in is document:
            del pn.state._views[key]


def _build_page(name: str, visit: Visit) -> Part:
    return import_module(f"fee_app.pages.{name}").build(visit)


@cache
def _template() -> Template:
    return get_env().from_string(files(__package__).joinpath("shell.html").read_text(encoding="utf-8"))


@cache
def _static() -> dict[str, object]:
    """Returns the template's variables that are the same for every tab."""
    return {
        "theme_css": _style("theme"),
        "components_css": _style("components") + _style("labeller"),
        "modules": [file.name for file in COMPONENTS.iterdir() if file.name.endswith(".js")],
    }


def _style(name: str) -> str:
    return (COMPONENTS / f"{name}.css").read_text(encoding="utf-8")
