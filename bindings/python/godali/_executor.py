"""A built pipeline in the library, and its end."""

from __future__ import annotations

import ctypes
import itertools
import weakref
from collections.abc import Callable, Sequence

from godali import _library as abi
from godali._errors import GodaliError
from godali._external_source import Feed
from godali._graph import outputs_array
from godali._memory import Batch
from godali._tensor_list import TensorListCPU, TensorListGPU
from godali.data_node import DataNode

# How long a dropped pipeline, or the interpreter's exit, waits for work that is stuck.
_ABANDON_AFTER_MS = 2000


class Executor:
    def __init__(
        self, options: abi.Options, outputs: Sequence[DataNode], sinks: Sequence[DataNode]
    ):
        options.outputs, options.output_count = outputs_array(outputs), len(outputs)
        options.preserved = abi.array(abi.Handle, [sink._node.handle for sink in sinks])
        options.preserved_count = len(sinks)
        self._library = abi.library()
        self._handles_type = abi.Handle * len(outputs)
        self._interrupted: list[Batch] = []
        handle = abi.Handle()
        abi.check(self._library.godali_pipeline_create(options, handle))
        self._handle = handle.value
        # This runs when the executor is dropped, or else when the interpreter exits.
        weakref.finalize(self, _dispose, self._library, self._handle)
        self.info = abi.PipelineInfo()
        describe = self._library.godali_pipeline_describe
        while abi.timed_out(describe(self._handle, abi.WAIT_MS, self.info)):
            pass

    def feed(self, feeds: Sequence[Feed]) -> list[GodaliError]:
        """Returns the errors of the feeds that were refused."""
        calls = [(self._handle, feed.node.handle, feed.data, feed.stream) for feed in feeds]
        # No Python code runs between the calls, so Ctrl-C cannot part them.
        errors = list(itertools.starmap(self._library.godali_pipeline_feed, calls))
        return [abi.exception(error) for error in errors if error]

    def prefetch(self) -> None:
        abi.check(self._library.godali_pipeline_prefetch(self._handle))

    def run(self, stream: int | None) -> tuple[TensorListCPU | TensorListGPU, ...]:
        batches, self._interrupted = self._interrupted or self._await_batches(), []
        if stream is not None:
            for batch in batches:
                batch.use_on(stream)
        return tuple(
            (TensorListCPU if batch.data.device_id == abi.HOST else TensorListGPU)._of_batch(batch)
            for batch in batches
        )

    def _await_batches(self) -> list[Batch]:
        library, handles = self._library, self._handles_type()
        run = library.godali_pipeline_run
        try:
            while abi.timed_out(run(self._handle, abi.WAIT_MS, handles, len(handles))):
                pass
        finally:
            # Ctrl-C strikes as a call returns, so it may have given the batches. They are kept.
            self._interrupted = [Batch(library, handle) for handle in handles if handle]
        return self._interrupted

    @property
    def held(self) -> int:
        """The batches that the library has given, and that Ctrl-C has kept from the caller."""
        return int(bool(self._interrupted))

    def set_epoch(self, epoch: int) -> None:
        abi.check(self._library.godali_pipeline_set_epoch(self._handle, epoch))
        self._interrupted = []

    def seek(self, position: int, keys: Sequence[tuple[int, int]], ahead: bool) -> None:
        flat = abi.array(ctypes.c_int64, [number for key in keys for number in key])
        seek = self._library.godali_pipeline_seek
        abi.check(seek(self._handle, position, flat, len(keys), ahead))
        self._interrupted = []

    def pad_epochs(self) -> None:
        abi.check(self._library.godali_pipeline_pad_epochs(self._handle))

    def checkpoint(self, unused: int) -> str:
        return self._text(self._library.godali_pipeline_checkpoint, unused + self.held)

    def restore(self, checkpoint: str) -> None:
        abi.check(self._library.godali_pipeline_restore(self._handle, checkpoint.encode()))
        self._interrupted = []

    def report(self, kind: int) -> str:
        return self._text(self._library.godali_pipeline_report, kind)

    def _text(self, function: Callable[..., int | None], argument: int) -> str:
        text = ctypes.c_char_p()
        abi.check(function(self._handle, argument, text))
        report = (text.value or b"").decode(errors="backslashreplace")
        self._library.godali_text_free(text)
        return report

    def close(self) -> None:
        self._interrupted = []
        while abi.timed_out(self._library.godali_pipeline_close(self._handle, abi.WAIT_MS)):
            pass


def _dispose(library: ctypes.CDLL, handle: int) -> None:
    """Drops errors: work that is stuck ends in the background, and a forked child owns nothing."""
    for _ in range(_ABANDON_AFTER_MS // abi.WAIT_MS):
        error = library.godali_pipeline_close(handle, abi.WAIT_MS)
        stuck = library.godali_error_code(error) == abi.TIMEOUT
        library.godali_error_free(error)
        if not stuck:
            break
    library.godali_error_free(library.godali_pipeline_release(handle))
