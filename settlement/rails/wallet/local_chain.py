"""A real EVM on loopback, with USDC's own code where Base Sepolia has it. It keeps nothing."""

import json
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from requests import Session
from web3 import Web3
from web3.types import RPCEndpoint

from protocol.errors import HiggleError
from protocol.http.endpoint import Endpoint
from protocol.transports.mqtt import broker_process
from protocol.urls import LOOPBACK
from settlement.rails.wallet import chain_tools
from settlement.rails.wallet.usdc import BASE_SEPOLIA, UNITS_PER_CENT

_START_SECONDS = 30


class LocalChain:
    """The node's first account holds every role in the contract, so it can mint and pause."""

    def __init__(self, url: str) -> None:
        session = Session()
        session.trust_env = False
        provider = Web3.HTTPProvider(url, session=session, exception_retry_configuration=None)
        self.url = url
        self.web3 = Web3(provider)
        self._token = json.loads(chain_tools.contract("FiatTokenV2_2").read_text())
        address = Web3.to_checksum_address(BASE_SEPOLIA.contract)
        self.usdc = self.web3.eth.contract(address, abi=self._token["abi"]).functions

    def new_wallet(self, balance_minor: int, wei: int = 10**18) -> tuple[str, str]:
        """Its address and its key."""
        wallet = self.web3.eth.account.create()
        self.ask("anvil_setBalance", wallet.address, hex(wei))
        if balance_minor:
            self.mint(wallet.address, balance_minor)
        return wallet.address, wallet.key.to_0x_hex()

    def mint(self, address: str, amount_minor: int) -> None:
        self.as_owner(self.usdc.mint(address, amount_minor * UNITS_PER_CENT))

    def as_owner(self, call: Any) -> Any:
        sent = call.transact({"from": self.web3.eth.accounts[0]})
        return self.web3.eth.wait_for_transaction_receipt(sent, poll_latency=0.005)

    def ask(self, method: str, *params: object) -> Any:
        return self.web3.manager.request_blocking(RPCEndpoint(method), params)

    def wait(self) -> NoReturn:
        """Until this process is interrupted, or the node dies."""
        while self.web3.is_connected():
            time.sleep(1)
        raise HiggleError(f"The chain at {self.url} has stopped.")

    def install_usdc(self) -> None:
        owner, name = self.web3.eth.accounts[0], BASE_SEPOLIA.token_name
        library = json.loads(chain_tools.contract("SignatureChecker").read_text())
        deploying = self.web3.eth.contract(abi=[], bytecode=library["bytecode"]).constructor()
        library_address = self.as_owner(deploying)["contractAddress"][2:]
        code = self._token["deployedBytecode"][2:]
        for source in self._token["deployedLinkReferences"].values():
            for gap in source["SignatureChecker"]:
                start = 2 * gap["start"]
                code = code[:start] + library_address + code[start + len(library_address) :]
        self.ask("anvil_setCode", BASE_SEPOLIA.contract, "0x" + code)
        for call in (
            self.usdc.initialize(name, "USDC", "USD", 6, *[owner] * 4),
            self.usdc.initializeV2(name),
            self.usdc.configureMinter(owner, 2**128),
        ):
            self.as_owner(call)


@contextmanager
def local_chain(anvil: Path, port: int = 0) -> Iterator[LocalChain]:
    # Listening first finds a free port, and makes sure that no other chain is given the contract.
    with Endpoint(port=port).listen() as listener:
        port = listener.getsockname()[1]
    options = {
        "--host": LOOPBACK,
        "--port": port,
        "--chain-id": BASE_SEPOLIA.chain_id,
        # It gives the first block a hash of its own, by which this chain is told from others.
        "--gas-limit": 30_000_000 + secrets.randbelow(10**7),
    }
    arguments = [str(word) for option in options.items() for word in option]
    # However this process ends, the chain ends with it.
    command = [sys.executable, "-IS", broker_process.__file__, str(anvil), "--silent", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as keeper:
        chain, give_up = LocalChain(f"http://{LOOPBACK}:{port}"), time.monotonic() + _START_SECONDS
        while not chain.web3.is_connected():
            if keeper.poll() is not None or time.monotonic() > give_up:
                raise HiggleError(f"{anvil} did not start. Run it by hand to see why.")
            time.sleep(0.02)
        chain.install_usdc()
        yield chain
