"""A relay on loopback that sees what a network's owner sees of HTTPS: the size of each record."""

import socket
import threading
from contextlib import suppress
from itertools import groupby

_APPLICATION_DATA = 23


class Relay:
    def __init__(self, port):
        self._port, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.url = f"https://127.0.0.1:{self._listener.getsockname()[1]}"
        self._connections, self._sockets = [], [self._listener]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for own in self._sockets:
            with suppress(OSError):
                own.shutdown(socket.SHUT_RDWR)
            own.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server, records = socket.create_connection(("127.0.0.1", self._port)), []
                self._sockets += [client, server]
                self._connections.append(records)
                for way in (("up", client, server), ("down", server, client)):
                    threading.Thread(target=self._copy, args=[records, *way], daemon=True).start()

    def _copy(self, records, direction, source, target):
        with suppress(OSError), source.makefile("rb") as stream:
            while len(head := stream.read(5)) == 5:
                record = head + stream.read(int.from_bytes(head[3:]))
                if head[0] == _APPLICATION_DATA:
                    records.append((direction, len(record)))
                target.sendall(record)
            target.shutdown(socket.SHUT_WR)

    def watch(self):
        """Return a function that gives the bytes of each request and reply from now on.

        They are those of the busiest open connection, which a browser uses for its next request.
        """
        marks = [(records, len(records)) for records in self._connections]

        def seen():
            busiest = max((records[start:] for records, start in marks), key=len)
            turns = groupby(busiest, key=lambda record: record[0])
            return tuple(sum(size for _, size in turn) for _, turn in turns)

        return seen
