"""A screenful of thumbnails. A click opens one."""

import param

from fee_app.components.base import Component


class Gallery(Component):
    script = param.String("gallery.js", constant=True)

    cards = param.List(doc="Each has id, caption, badge, kind (a label or nothing) and synthetic.")
