"""The worker process: answers each request on its socket with an artefact or a refusal."""

from __future__ import annotations

import gc
import os
import sys

from wager.snapshot.artefact import Artefact, Refusal
from wager.snapshot.request import Snapshot
from wager.snapshot.wire import HEADER_LENGTH, body_length, decode, encode


def _answer(body: bytes) -> Artefact | Refusal:
    request = decode(body)
    if isinstance(request, Snapshot):
        from wager.compiler.pipeline import compile_snapshot

        return compile_snapshot(request)
    from wager.compiler.native.library import compile_stubs

    return compile_stubs()


def serve(descriptor: int) -> None:
    os.setsid()
    os.chdir("/")
    os.closerange(3, descriptor)
    os.closerange(descriptor + 1, os.sysconf("SC_OPEN_MAX"))
    sys.setrecursionlimit(20000)
    gc.set_threshold(100000)
    from wager.compiler.cache import remembered

    with open(descriptor, "rb", closefd=False) as requests, open(descriptor, "wb", closefd=False) as answers:
        while header := requests.read(HEADER_LENGTH):
            answers.write(remembered(requests.read(body_length(header)), lambda body: encode(_answer(body))))
            answers.flush()
            import wager.compiler.pipeline  # noqa: F401  Loaded while the program logs its first hot code.
    os._exit(0)
