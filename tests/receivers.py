"""A mail server and a webhook's receiver on loopback, each named in the environment."""

import base64
import socketserver
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from threading import Event, Thread

import pytest

KEY = bytes(range(32))
SECRET = "whsec_" + base64.b64encode(KEY).decode()


class SmtpSession(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 loopback\r\n")
        for line in self.rfile:
            self.server.commands.append(line.strip().lower())
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.messages.append(b"".join(iter(self.rfile.readline, b".\r\n")))
                if self.server.hangs_up:
                    return
            self.wfile.write(self.server.replies.get(line[:4].upper(), b"250 ok") + b"\r\n")


@pytest.fixture
def smtp(monkeypatch):
    with socketserver.TCPServer(("127.0.0.1", 0), SmtpSession) as server:
        server.commands, server.messages, server.hangs_up = [], [], False
        server.replies = {b"EHLO": b"250-loopback\r\n250 AUTH PLAIN", b"AUTH": b"235 ok"}
        url = f"smtp://desk:dummy@127.0.0.1:{server.server_address[1]}"
        monkeypatch.setenv("HIGGLE_SMTP_URL", url)
        Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.received.put((self.headers, body))
        self.server.answers.wait()
        self.send_response(self.server.status)
        self.send_header("location", "/elsewhere")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def inbox(monkeypatch):
    """It answers with `status`, while `answers` is set."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        server.received, server.status, server.answers = Queue(), 204, Event()
        server.answers.set()
        monkeypatch.setenv("HIGGLE_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/t0ken?a=b")
        monkeypatch.setenv("HIGGLE_WEBHOOK_SECRET", SECRET)
        Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.answers.set()
        server.shutdown()
