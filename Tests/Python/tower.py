"""The server behind the test phone's tower. It appends each request that it has wholly read to a log.

usage: tower.py PORT FOLDER

A path that starts with /held/ is answered once FOLDER/released exists. Every reply is the number of the connection
that nginx took the request from.
"""

import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT, FOLDER = int(sys.argv[1]), Path(sys.argv[2])
LONGEST_HOLD = 120


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        if len(self.rfile.read(length)) < length:
            return
        with (FOLDER / "requests").open("a") as log:
            log.write(f"{self.command} {self.path}\n")
        end = time.monotonic() + LONGEST_HOLD
        while self.path.startswith("/held/") and not (FOLDER / "released").exists() and time.monotonic() < end:
            time.sleep(0.002)
        body = self.headers.get("X-Connection", "").encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "max-age=0")
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self) -> None:
        """Skips the base class's lookup of the host's name, which nothing here could answer."""
        self.socket.bind(self.server_address)


Server(("127.0.0.1", PORT), Handler).serve_forever()
