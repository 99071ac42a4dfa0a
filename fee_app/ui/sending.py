"""See that every change of a page is sent to its browser.

While a socket is busy, Panel 1.9 queues a tab's messages. One that is queued just as the queue has been emptied stays
there until the page next changes, and the page seems to hang. This reads private tables of Panel to find such a one.
"""

from bokeh.document import Document
from panel.io.document import _WRITE_BLOCK, _WRITE_MSGS, schedule_write_events
from tornado.ioloop import IOLoop

PATIENCE = 0.01  # seconds


def see_off(document: Document) -> None:
    """Look at a document's queue until it is empty, and have Panel go on with it whenever it has stopped."""
    if document not in _WRITE_MSGS:
        return
    if document not in _WRITE_BLOCK:
        schedule_write_events(document, [], [])
    IOLoop.current().call_later(PATIENCE, see_off, document)
