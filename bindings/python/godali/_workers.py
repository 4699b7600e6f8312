"""Runs an external source in worker processes, which never enter the library."""

import contextlib
import dataclasses
import functools
import multiprocessing
import os
import pickle
import signal
import traceback
import weakref
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.context import DefaultContext
from typing import Any, cast

from godali._errors import GodaliError
from godali._sources import Source, bad


@dataclasses.dataclass(frozen=True)
class WorkerOptions:
    count: int
    start_method: str
    pickler: Any


@dataclasses.dataclass
class _Request:
    """A batch that was asked for. A worker answers in the order of its requests."""

    position: tuple[int, int]
    workers: list[Connection]
    answers: list[tuple[Any, BaseException | None]] = dataclasses.field(default_factory=list)


class Workers:
    """Stands in for a Source, and computes `depth` batches ahead."""

    def __init__(self, source: Source, options: WorkerOptions, depth: int) -> None:
        self._source = source
        self._depth = depth
        self._requests: deque[_Request] = deque()
        self._connections: list[Connection] = []
        processes: list[multiprocessing.Process] = []
        self.close = weakref.finalize(self, _stop, os.getpid(), processes, self._connections)
        context = cast(DefaultContext, multiprocessing.get_context(options.start_method))
        load = (lambda: source) if options.start_method == "fork" else _pickled(source, options)
        # An iterator has one state, so it has one worker.
        for _ in range(1 if source.iterates else options.count):
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(load, theirs, ours), daemon=True)
            process.start()
            theirs.close()
            self._connections.append(ours)
            processes.append(process)

    def get(self, epoch: int, iteration: int, batch_size: int) -> Any:
        try:
            answers = self._exchange(epoch, iteration, batch_size)
        except (EOFError, OSError) as cause:
            raise GodaliError("external_source: a worker process has died") from cause
        for _, failure in answers:
            if failure is not None:
                raise failure
        if self._source.batch:
            return answers[0][0]
        return [sample for samples, _ in answers for sample in samples]

    def _exchange(
        self, epoch: int, iteration: int, batch_size: int
    ) -> list[tuple[Any, BaseException | None]]:
        requests = self._requests
        # After a reset or an error, a callable has been asked for the wrong batches.
        if not self._source.iterates and requests and requests[0].position != (epoch, iteration):
            while requests:
                self._receive()
        while len(requests) <= self._depth:
            self._request(epoch, iteration + len(requests), batch_size)
        return self._receive()

    def _request(self, epoch: int, iteration: int, batch_size: int) -> None:
        workers = self._connections[:batch_size]
        if self._source.batch:
            workers = [self._connections[iteration % len(self._connections)]]
        for i, worker in enumerate(workers):
            slots = range(batch_size * i // len(workers), batch_size * (i + 1) // len(workers))
            worker.send((epoch, iteration, batch_size, slots))
        self._requests.append(_Request((epoch, iteration), workers))

    def _receive(self) -> list[tuple[Any, BaseException | None]]:
        request = self._requests[0]
        for worker in request.workers[len(request.answers) :]:
            request.answers.append(worker.recv())
        return self._requests.popleft().answers


def _stop(owner: int, processes: list[multiprocessing.Process], ends: list[Connection]) -> None:
    if os.getpid() == owner:
        for process, connection in zip(processes, ends, strict=False):
            process.kill()
            process.join(1)
            connection.close()


def _pickled(source: Source, options: WorkerOptions) -> Callable[[], Source]:
    given = options.pickler if isinstance(options.pickler, tuple) else (options.pickler,)
    pickler, dumps_options, loads_options = (*given, None, None)[:3]
    pickler = pickler or pickle
    try:
        stored = pickler.dumps(source, **(dumps_options or {}))
    except (pickle.PicklingError, AttributeError, TypeError) as cause:
        raise bad(
            "source",
            f"cannot be sent to a worker ({cause}): define it at the top of a module, or pass "
            "py_callback_pickler=cloudpickle",
        ) from cause
    return functools.partial(pickler.loads, stored, **(loads_options or {}))


def _serve(load: Callable[[], Source], connection: Connection, parents_end: Connection) -> None:
    # With that end closed here, the parent's death ends the wait for a request.
    parents_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    source = load()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            request = connection.recv()
            try:
                answer = pickle.dumps((source.get(*request), None), pickle.HIGHEST_PROTOCOL)
            except StopIteration:
                answer = pickle.dumps((None, StopIteration()))
            except Exception as failure:
                answer = pickle.dumps((None, _portable(failure)))
            connection.send_bytes(answer)


def _portable(failure: Exception) -> Exception:
    """Returns an exception that survives pickling, and that shows the worker's traceback."""
    report = f"external_source: a worker process failed:\n{traceback.format_exc()}"
    try:
        copy: Exception = pickle.loads(pickle.dumps(failure))
    except Exception:
        return GodaliError(report)
    vars(copy).setdefault("__notes__", []).append(report)
    return copy
