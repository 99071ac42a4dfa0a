"""`python app.py [PROJECT]` serves a project, or the demo."""

import sys

from fee_app.cli import main

if __name__ == "__main__":
    has_project = len(sys.argv) > 1 and not sys.argv[1].startswith("-")
    sys.exit(main(["serve" if has_project else "demo", *sys.argv[1:]]))
elif __name__.startswith("bokeh_app"):
    import panel as pn

    pn.pane.Str(
        "`panel serve` cannot protect a project. Run `fee serve PROJECT` or `python app.py PROJECT`."
    ).servable()
