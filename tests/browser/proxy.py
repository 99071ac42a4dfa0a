"""A reverse proxy on loopback that adds delay and a path prefix, and can drop every connection."""

import asyncio
import re
import threading


class Proxy:
    def __init__(self, port, *, delay=0.0, prefix=""):
        """`delay` is the round trip that it adds, in seconds."""
        self.target, self.delay, self.prefix = port, delay, prefix.encode()
        self.down, self.writers, self.received = False, set(), bytearray()
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self.server = asyncio.run_coroutine_threadsafe(
            asyncio.start_server(self._serve, "127.0.0.1", 0), self.loop
        ).result()
        self.port = self.server.sockets[0].getsockname()[1]

    def link(self, server):
        return f"http://127.0.0.1:{self.port}{self.prefix.decode()}/?token={server.token}"

    def drop(self):
        """Cut what is in flight, and refuse new connections until `down` is cleared."""
        self.down = True
        self.loop.call_soon_threadsafe(lambda: [writer.transport.abort() for writer in self.writers])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.drop()
        self.loop.call_soon_threadsafe(self.server.close)

    async def _serve(self, reader, writer):
        try:
            if self.down:
                raise ConnectionError
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self.target)
        except OSError:
            writer.transport.abort()
            return
        self.writers |= {writer, far_writer}
        await asyncio.gather(self._pipe(reader, far_writer, self._strip), self._pipe(far_reader, writer, self._note))

    def _strip(self, data):
        """What lacks the prefix is sent where nothing answers, as behind JupyterHub."""
        line = re.match(rb"(GET|POST) (/\S*) HTTP", data)
        if not (line and self.prefix):
            return data
        path = line[2].removeprefix(self.prefix) if line[2].startswith(self.prefix + b"/") else b"/outside"
        return data.replace(line[2], path, 1)

    def _note(self, data):
        self.received += data
        return data

    async def _pipe(self, reader, writer, change):
        waiting = asyncio.Queue()

        async def deliver():
            while (item := await waiting.get())[1]:
                await asyncio.sleep(item[0] - self.loop.time())
                if not writer.is_closing():
                    writer.write(item[1])
            writer.close()

        task = asyncio.create_task(deliver())
        try:
            while data := await reader.read(1 << 18):
                waiting.put_nowait((self.loop.time() + self.delay / 2, change(data)))
        except OSError:
            pass
        waiting.put_nowait((0, b""))
        await task
