"""A name server on loopback, which answers as a cluster's does for a headless Service."""

import socket
import socketserver
import struct
import threading
from contextlib import contextmanager

A_RECORD = b"\0\1"
ANSWER, NO_SUCH_NAME = 0x8580, 0x8583


@contextmanager
def name_server(addresses):
    """Gives its own address. `addresses(name)` gives those of a name."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            query, connection = self.request
            labels, position = [], 12
            while length := query[position]:
                labels.append(query[position + 1 : position + 1 + length].decode().lower())
                position += 1 + length
            found = addresses(".".join(labels))
            # Each record points back to the name in the question, and may be kept for no time.
            start = struct.pack("!HHHIH", 0xC00C, 1, 1, 0, 4)
            records = [start + socket.inet_aton(ip) for ip in found if query[position + 1 : position + 3] == A_RECORD]
            header = query[:2] + struct.pack("!HHHHH", ANSWER if found else NO_SUCH_NAME, 1, len(records), 0, 0)
            connection.sendto(header + query[12 : position + 5] + b"".join(records), self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
