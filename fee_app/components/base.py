"""What the components have in common."""

import param
from panel.custom import JSComponent


class Component(JSComponent):
    """Its `script` is a plain ES module beside it. The browser loads it natively, so modules can import each other."""

    script = param.String(constant=True)

    _esm = "export const render = (parts) => window.feeMount(parts)"
