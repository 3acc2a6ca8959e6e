"""Real processes that start at once, forked from one that has only imported the engine.

Importing is most of what a short process costs. A test of how a process starts or exits, or of
what it imports, needs a fresh interpreter instead: see the `command` fixture.
"""

import gc
import multiprocessing
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from subprocess import PIPE, CompletedProcess, TimeoutExpired

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [
        __name__,
        "higgle.cli.live",
        "higgle.cli.receipt",
        "higgle.cli.run",
        "higgle.cli.serve",
        "higgle.operations.purchases",
        "higgle.services.supplier",
        "higgle.world.remote",
        "higgle.world.wire",
        "pytest",
        "scenarios.load",
        "settlement.rails.stripe",
        "settlement.rails.stripe_sim.app",
        "stripe._payment_intent_service",
        "stripe._stripe_client",
        "uvicorn.protocols.http.auto",
    ]
)


def call(work, *arguments, env=None):
    """Start a process that does this work, in the current folder and environment."""
    environment = dict(os.environ if env is None else env)
    process = CONTEXT.Process(target=_enter, args=(environment, work, arguments), daemon=True)
    process.start()
    return process


def _enter(environment, work, arguments):
    # The collector would touch, and so copy, every page that is shared with the parent.
    gc.freeze()
    os.environ.clear()
    os.environ.update(environment)
    work(*arguments)


class Higgle:
    """`higgle ARGUMENTS`, with as much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, cwd=".", env=None, stdout=None, stderr=None):
        self.stdout, out = _connect(stdout, 1)
        self.stderr, err = _connect(stderr, 2)
        with out, err:
            self._process = call(_main, [*map(str, arguments)], cwd, out, err, env=env)
        self.terminate, self.kill = self._process.terminate, self._process.kill

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self._process.exitcode is None:
            self.kill()
            raise TimeoutExpired("higgle", timeout)
        return self._process.exitcode


def _connect(stream, inherited):
    """Our end, if it is a pipe, and the child's."""
    if stream == PIPE:
        reading, writing = os.pipe()
        return os.fdopen(reading), Connection(writing)
    return None, Connection(os.dup(inherited if stream is None else stream.fileno()))


def _main(arguments, cwd, out, err):
    from higgle.cli import main

    os.chdir(cwd)
    for descriptor, end in enumerate((out, err), 1):
        with end:
            os.dup2(end.fileno(), descriptor)
    sys.stdout, sys.stderr = (os.fdopen(n, "w", closefd=False) for n in (1, 2))
    sys.stderr.reconfigure(line_buffering=True)
    sys.argv[1:] = arguments
    main()


def run(*arguments, **options):
    """Run `higgle` to its end, and keep what it prints."""
    process = Higgle(arguments, stdout=PIPE, stderr=PIPE, **options)
    with process.stdout, process.stderr, ThreadPoolExecutor() as readers:
        said = [readers.submit(stream.read) for stream in (process.stdout, process.stderr)]
        return CompletedProcess(arguments, process.wait(120), *(one.result() for one in said))
