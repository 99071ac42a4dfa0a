"""What the components have in common."""

import panel as pn
import param
from bokeh.document import Document
from panel.custom import JSComponent
from panel.reactive import Reactive


class Batched(Reactive):
    """A field whose change is answered in one message, since each message costs time for every model of the tab."""

    def _process_events(self, events: dict[str, object]) -> None:
        with pn.io.hold():
            super()._process_events(events)


class Component(Batched, JSComponent):
    """A component whose `script` is a plain ES module beside it. Browsers load those, so they can import each other."""

    script = param.String(constant=True)

    _esm = "export const render = (parts) => window.feeMount(parts)"

    def _get_properties(self, doc: Document | None) -> dict[str, object]:
        # Panel's browser code imports `_esm` once for each class name, and the widgets around a component wait for
        # that undrawn. An update that reaches one meanwhile is lost. Under one name, only a tab's first part waits.
        return super()._get_properties(doc) | {"class_name": "Component"}
