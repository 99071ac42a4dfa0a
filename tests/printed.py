"""Printed figures as matplotlib objects, which tests can look into."""

from matplotlib import rc_context

from fee_app.export.arranging import arrange
from fee_app.export.printing import DRAWING, PRINT, draw_sheet


def redraw(rows):
    """Return the figure that `printing.save` would write. Its first axes are the plots, in reading order."""
    with DRAWING, rc_context(PRINT):
        return draw_sheet(arrange(rows, "auto").squeezed())
