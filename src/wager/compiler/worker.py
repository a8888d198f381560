"""The worker process: answers each order on its socket with an artefact or a refusal."""

from __future__ import annotations

import fcntl
import gc
import os
import resource
import signal
import sys
from functools import lru_cache
from select import select

from wager.compiler.cache import remember
from wager.snapshot.artefact import Artefact, Refusal
from wager.snapshot.request import Order, Snapshot
from wager.snapshot.wire import HEADER_LENGTH, body_length, decode, encode, unpack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wager.compiler.codegen.machine import Assembly

MOST_MEMORY = 1 << 30


@lru_cache(12)
def _translate(facts: bytes, hints: bytes) -> Assembly | Refusal:
    """Remembered, since a draft's text serves again when it is polished."""
    subject = unpack(facts, hints)
    if isinstance(subject, Snapshot):
        from wager.compiler.pipeline import translate_snapshot

        return translate_snapshot(subject)
    from wager.compiler.native.library import translate_stubs

    return translate_stubs(subject)


def _fulfil(order: Order) -> bytes:
    translation = _translate(order.facts, order.hints)
    outcome: Artefact | Refusal
    try:
        outcome = translation if isinstance(translation, Refusal) else translation.assemble(order.polishes)
    except (RuntimeError, ValueError) as error:
        outcome = Refusal(f"the compiler failed in LLVM: {error!r}", True)
    body = encode(outcome)[HEADER_LENGTH:]
    if order.cache_path and not (isinstance(outcome, Refusal) and outcome.is_fault):
        remember(order.cache_path, body)
    return encode((order.polishes, body))


def _start_polishing(order: Order, socket: int) -> int:
    """A child does it, at a low priority. Gives the pipe that its answer comes through."""
    reading, writing = os.pipe()
    if not os.fork():
        try:
            os.close(socket)
            os.nice(10 if len(os.sched_getaffinity(0)) > 1 else 5)
            _write(writing, _fulfil(order))
        finally:
            os._exit(0)
    os.close(writing)
    return reading


def _read(descriptor: int) -> bytes | None:
    """One whole message, with its header."""
    message = b""
    while len(message) < (length := HEADER_LENGTH + body_length(message) * (len(message) >= HEADER_LENGTH)):
        if not (more := os.read(descriptor, length - len(message))):
            return None
        message += more
    return message


def _write(descriptor: int, message: bytes) -> None:
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(message)


def _detach(socket: int, lifeline: int) -> None:
    """When the program's end of the lifeline closes, the kernel kills this process group, even if it is stuck."""
    os.setpgid(
        0, 0
    )  # In a session of its own, the kernel might weigh it apart from the program, whatever its priority.
    os.chdir("/")
    os.umask(0o077)
    low, high = sorted((socket, lifeline))
    for first, last in ((3, low), (low + 1, high), (high + 1, os.sysconf("SC_OPEN_MAX"))):
        os.closerange(first, last)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if select([lifeline], [], [], 0)[0]:
        os._exit(0)
    allowed = [limit for limit in resource.getrlimit(resource.RLIMIT_DATA) if limit >= 0]
    resource.setrlimit(resource.RLIMIT_DATA, (min([MOST_MEMORY, *allowed]),) * 2)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def serve(socket: int, lifeline: int) -> None:
    _detach(socket, lifeline)
    sys.setrecursionlimit(20000)
    gc.disable()
    sources = [socket]
    while True:
        source = select(sources, [], [])[0][-1]
        message = _read(source)
        if source != socket:
            os.close(sources.pop())
            _write(socket, message or encode((True, encode(Refusal("the compiler crashed", True))[HEADER_LENGTH:])))
        elif not message:
            os._exit(0)
        elif (order := decode(message[HEADER_LENGTH:])).polishes:
            sources.append(_start_polishing(order, socket))
        else:
            _write(socket, _fulfil(order))
            # These are done while the program loads the answer.
            import wager.compiler.pipeline  # noqa: F401

            gc.collect(0)
