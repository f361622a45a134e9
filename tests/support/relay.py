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
        self._records, self._sockets = [], [self._listener]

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
                server = socket.create_connection(("127.0.0.1", self._port))
                self._sockets += [client, server]
                for way in ((client, server), (server, client)):
                    threading.Thread(target=self._copy, args=way, daemon=True).start()

    def _copy(self, source, target):
        with suppress(OSError), source.makefile("rb") as stream:
            while len(head := stream.read(5)) == 5:
                record = head + stream.read(int.from_bytes(head[3:]))
                if head[0] == _APPLICATION_DATA:
                    self._records.append((source, len(record)))
                target.sendall(record)
            target.shutdown(socket.SHUT_WR)

    def watch(self):
        """Return a function that gives the bytes of each request and reply from now on.

        Only connections that are open already count, so that no handshake is among them.
        """
        start, known = len(self._records), set(self._sockets)

        def seen():
            records = [record for record in self._records[start:] if record[0] in known]
            turns = groupby(records, key=lambda record: record[0])
            return tuple(sum(size for _, size in turn) for _, turn in turns)

        return seen
