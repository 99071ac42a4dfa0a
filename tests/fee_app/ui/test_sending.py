import asyncio
from types import SimpleNamespace

from bokeh.document import Document
from panel.io.document import extra_socket_handlers, schedule_write_events

from fee_app.ui.sending import see_off


class Socket:
    pass


class Connection:
    _socket = Socket()
    protocol = SimpleNamespace(create=lambda kind, events: events)


def test_a_message_that_panel_leaves_in_its_queue_is_sent(monkeypatch):
    sent = []

    async def race():
        document = Document()
        connections = [Connection()]
        written = asyncio.Future()
        monkeypatch.setitem(extra_socket_handlers, Socket, lambda connection, msg: sent.extend(msg) or [written])
        schedule_write_events(document, connections, ["first"])
        await asyncio.sleep(0)
        written.set_result(None)
        schedule_write_events(document, connections, ["second"])
        await asyncio.sleep(0.05)
        assert sent == ["first"], "Panel sends it by itself now, so ui/sending.py can go."
        see_off(document)
        await asyncio.sleep(0.05)

    asyncio.run(race())
    assert sent == ["first", "second"]
