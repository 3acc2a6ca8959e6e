"""Real processes that start at once, forked from one that has only imported the engine.

Importing is most of what a short process costs. A test of how a process starts or exits, or of
what it imports, needs a fresh interpreter instead: see the `command` fixture.
"""

import gc
import multiprocessing
import os
import runpy
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing.connection import Connection, wait
from subprocess import PIPE, CompletedProcess, TimeoutExpired
from threading import Lock

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [
        __name__,
        "higgle.cli.live",
        "higgle.cli.receipt",
        "higgle.cli.run",
        "higgle.cli.serve",
        "higgle.operations.purchases",
        "higgle.research.runner.play",
        "higgle.research.runner.process",
        "higgle.research.sweeps.job",
        "higgle.services.supplier",
        "higgle.world.remote",
        "higgle.world.wire",
        "pandas",  # pyarrow imports it, where it is installed
        "pytest",
        "scenarios.load",
        "settlement.rails.stripe",
        "settlement.rails.stripe_sim.app",
        "stripe._payment_intent_service",
        "stripe._stripe_client",
        "uvicorn.protocols.http.auto",
    ]
)
# Starting a process reads the others' exit statuses, and only one thread can read each.
_STATUSES = Lock()


def call(work, *arguments, env=None):
    """Start a process that does this work, in the current folder and environment."""
    environment = dict(os.environ if env is None else env)
    process = CONTEXT.Process(target=_enter, args=(environment, work, arguments), daemon=True)
    with _STATUSES:
        process.start()
    return process


def _status(process, timeout=None):
    if not wait([process.sentinel], timeout):
        process.kill()
        raise TimeoutExpired(process.name, timeout)
    with _STATUSES:
        return process.exitcode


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
        return _status(self._process, timeout)


def _connect(stream, inherited):
    """Our end, if it is a pipe, and the child's."""
    if stream == PIPE:
        reading, writing = os.pipe()
        return os.fdopen(reading), Connection(writing)
    return None, Connection(os.dup(inherited if stream is None else stream.fileno()))


def _main(arguments, cwd, out, err):
    os.chdir(cwd)
    _run_module("higgle", arguments, {1: out, 2: err})


def _run_module(name, arguments, streams):
    for descriptor, end in streams.items():
        with end:
            os.dup2(end.fileno(), descriptor)
    sys.stdout, sys.stderr = (os.fdopen(n, "w", closefd=False) for n in (1, 2))
    sys.stderr.reconfigure(line_buffering=True)
    sys.argv[1:] = map(str, arguments)
    runpy.run_module(name, run_name="__main__")


def run(*arguments, **options):
    """Run `higgle` to its end, and keep what it prints."""
    process = Higgle(arguments, stdout=PIPE, stderr=PIPE, **options)
    with process.stdout, process.stderr, ThreadPoolExecutor() as readers:
        said = [readers.submit(stream.read) for stream in (process.stdout, process.stderr)]
        return CompletedProcess(arguments, process.wait(120), *(one.result() for one in said))


class Worker(ExitStack):
    """A batch's worker, with as much of `subprocess.Popen` as its supervisor uses."""

    def __init__(self, line, pass_fds, env, **_):
        super().__init__()
        (requests, asking), (hearing, replies) = os.pipe(), os.pipe()
        self.callback(self.wait)
        self.stdin = self.enter_context(os.fdopen(asking, "wb"))
        self.stdout = self.enter_context(os.fdopen(hearing, "rb"))
        ends = [Connection(one) for one in (os.dup(*pass_fds), requests, replies, os.dup(2))]
        self._process = call(_work, line[line.index("-m") + 1], *ends, env=env)
        self.pid = self._process.pid
        for end in ends:
            end.close()

    def wait(self):
        return _status(self._process)


def _work(module, pulse, *streams):
    os.setpgid(0, 0)
    _run_module(module, [pulse.fileno(), os.getppid()], dict(enumerate(streams)))
