"""The Label page's one component. It talks to the server by plain requests, so no key press waits for Python."""

import param

from fee_app.components.base import Component


class Labeller(Component):
    script = param.String("labeller.js", constant=True)

    queue = param.String(doc="The queue to open; by default the person's own, or the unlabelled images.")
