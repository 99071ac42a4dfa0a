"""The baseline for keys and movies: stock Panel with a HoloViews DynamicMap, on frames that are already in memory."""

import sys
from pathlib import Path

import holoviews as hv
import panel as pn

from pipelines.images.readers import read_image
from pipelines.images.stretch import stretch

hv.extension("bokeh")
FRAMES = [stretch(read_image(path).i) for path in sorted(Path(sys.argv[1]).rglob("*.h5"))[:200]]


def app():
    button = pn.widgets.Button(label="Next")
    frames = hv.DynamicMap(pn.bind(lambda clicks: hv.Image(FRAMES[clicks % len(FRAMES)]), button.param.clicks))
    return pn.Column(button, frames.opts(cmap="afmhot", clim=(0, 1), frame_width=640, frame_height=640))


server = pn.serve(app, address="127.0.0.1", port=0, show=False, start=False, verbose=False, websocket_origin=["*"])
server.start()
print(f"http://127.0.0.1:{server.port}/", flush=True)
server.io_loop.start()
