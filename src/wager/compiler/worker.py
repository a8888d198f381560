"""The worker process: answers each request on its socket with an artefact or a refusal."""

from __future__ import annotations

import gc
import os
import sys

from wager.compiler.cache import recall, remember
from wager.snapshot.artefact import BETTER_STUBS, HURRIED, Refusal
from wager.snapshot.request import Snapshot
from wager.snapshot.wire import HEADER_LENGTH, body_length, decode, encode


class _StubMaker:
    """Good stubs take a while. Until a second process has made them, hurried ones serve."""

    def __init__(self, socket: int) -> None:
        self._socket = socket
        self._helper = 0
        self._result = -1

    def first(self, request: bytes) -> bytes:
        from tempfile import mkstemp

        from wager.compiler.native.library import compile_stubs, stub_text

        stub_text()
        self._result, name = mkstemp()
        os.unlink(name)
        self._helper = os.fork()
        if not self._helper:
            try:
                os.close(self._socket)
                os.nice(8)
                os.write(self._result, remember(request, encode(compile_stubs(hurried=False))))
            finally:
                os._exit(0)
        artefact = compile_stubs(hurried=True)
        artefact.notes = HURRIED
        return encode(artefact)

    def better(self) -> bytes:
        if self._helper and not os.waitpid(self._helper, os.WNOHANG)[0]:
            return encode(Refusal(HURRIED))
        self._helper = 0
        result = os.pread(self._result, os.fstat(self._result).st_size, 0) if self._result >= 0 else b""
        return result or encode(Refusal("none are coming"))


def _answer(body: bytes, stubs: _StubMaker) -> bytes:
    request: Snapshot | str = decode(body)
    if request == BETTER_STUBS:
        return stubs.better()
    if not isinstance(request, Snapshot):
        return stubs.first(body)
    from wager.compiler.pipeline import compile_snapshot

    return remember(body, encode(compile_snapshot(request)))


def serve(descriptor: int) -> None:
    os.setsid()
    os.chdir("/")
    os.closerange(3, descriptor)
    os.closerange(descriptor + 1, os.sysconf("SC_OPEN_MAX"))
    sys.setrecursionlimit(20000)
    gc.disable()
    stubs = _StubMaker(descriptor)
    with open(descriptor, "rb", closefd=False) as requests, open(descriptor, "wb", closefd=False) as answers:
        while header := requests.read(HEADER_LENGTH):
            body = requests.read(body_length(header))
            answers.write(recall(body) or _answer(body, stubs))
            answers.flush()
            # These are done while the program loads the answer.
            import wager.compiler.pipeline  # noqa: F401

            gc.collect(0)
    os._exit(0)
