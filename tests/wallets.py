"""A wallet on the tests' chain, and a node in front of that chain that a test can tamper with."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx

TOKEN = "hush0token1"


class FundedWallet:
    def __init__(self, chain, balance_minor):
        self._chain, self._began_with = chain, balance_minor
        self.address, self.key = chain.new_wallet(balance_minor)

    def spent_minor(self):
        """By its balance on the chain, so less any refunds."""
        return self._began_with - self._chain.usdc.balanceOf(self.address).call() / 10_000

    def transactions(self):
        return self._chain.web3.eth.get_transaction_count(self.address, "pending")


class Provider(ThreadingHTTPServer):
    """Its URL holds a token. `before` may answer a call itself, and `after` sees it answered."""

    def __init__(self, chain_url):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.url = f"http://127.0.0.1:{self.server_port}/v2/{TOKEN}"
        self.chain = httpx.Client(base_url=chain_url, trust_env=False, verify=False)
        self.before = self.after = lambda method, params: None
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answers(self, wanted, **reply):
        self.before = lambda method, params: reply if method == wanted else None

    def handle_error(self, request, address):
        """A killed caller takes no reply."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.chain.close()


class _Relay(BaseHTTPRequestHandler):
    def do_POST(self):
        call, server = json.loads(self.rfile.read(int(self.headers["content-length"]))), self.server
        reply = server.before(call["method"], call["params"])
        reply = reply or server.chain.post("", json=call).json()
        server.after(call["method"], call["params"])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass
