"""A server on loopback that takes what `notify` sends."""

import json
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import patch


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.messages.append(f"{body['title']}\n{body['message']}")
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def running_webhook():
    with patch.dict(os.environ, no_proxy="127.0.0.1"), HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.messages, server.status = [], 200
        server.url = f"json://127.0.0.1:{server.server_port}/secret-path"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
