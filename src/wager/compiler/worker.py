"""The worker process: answers each request on its socket with an artefact or a refusal."""

from __future__ import annotations

import gc
import os
import sys
from select import select
from typing import BinaryIO

from wager.compiler.cache import recall, remember
from wager.snapshot.artefact import BETTER_STUBS, HURRIED, Refusal
from wager.snapshot.request import Snapshot
from wager.snapshot.wire import HEADER_LENGTH, body_length, decode, encode


class _StubMaker:
    """Good stubs take a while. Hurried ones serve until a second process has made the busiest, and then all."""

    def __init__(self, socket: int) -> None:
        self._socket = socket
        self._results: BinaryIO | None = None

    def first(self, request: bytes) -> bytes:
        from wager.compiler.native.library import compile_stubs

        answer = encode(compile_stubs(hurried=True))
        reading, writing = os.pipe()
        if not os.fork():
            try:
                os.close(self._socket)
                os.close(reading)
                os.write(writing, encode(compile_stubs(only_busiest=True)))
                os.nice(19)
                os.write(writing, remember(request, encode(compile_stubs())))
            finally:
                os._exit(0)
        os.close(writing)
        self._results = open(reading, "rb", buffering=0)  # noqa: SIM115
        return answer

    def better(self) -> bytes:
        if self._results and not select([self._results], [], [], 0)[0]:
            return encode(Refusal(HURRIED))
        answer = self._results.read(HEADER_LENGTH) if self._results else b""
        while self._results and (more := self._results.read(HEADER_LENGTH + body_length(answer) - len(answer))):
            answer += more
        return answer if len(answer) == HEADER_LENGTH + body_length(answer) else encode(Refusal("none are coming"))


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
