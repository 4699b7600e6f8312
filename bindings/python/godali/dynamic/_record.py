"""The record of calls that have not run yet. A call's results follow from its record alone."""

from __future__ import annotations

import itertools
import threading
import weakref
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from godali._executor import Executor
from godali._graph import Node
from godali._tensor_list import TensorList
from godali.dynamic._context import Device

if TYPE_CHECKING:
    from godali.dynamic._fragment import Fragment

# A seed and a rank, as godali_key has them.
Key: TypeAlias = tuple[int, int]
# A result of a call, by its index and the number of the GPU that it is wanted on.
Result: TypeAlias = tuple[int, int | None]


class Form:
    """An operator with its constant arguments, checked once. Its identity stands for both."""

    def __init__(self, node: Node, arguments: dict[str, Any], per_sample: tuple[str, ...]) -> None:
        self.node = node
        self.arguments = arguments
        # The arguments whose values follow a call's inputs.
        self.per_sample = per_sample
        self.on_gpu = node.outputs()[0].device == "gpu"


class Edge(NamedTuple):
    call: Call
    output: int
    device: Device


# What a call takes: another call's result, samples, or a constant.
Operand: TypeAlias = "Edge | TensorList[Any] | Form"


class Dataset:
    """A reader's open dataset, and the fragments that follow its order."""

    def __init__(self, form: Form, guide: Executor, batch_size: int | None) -> None:
        self.fragments: OrderedDict[Any, Fragment] = OrderedDict()
        # Closing it waits for the fragments, so it is dropped after them.
        self.guide = guide
        self.form = form
        self.batch_size = batch_size
        # The results that the latest step was asked for, by their calls' signatures.
        self.demands: dict[int, set[Result]] = {}


class Step:
    """One batch of a reader, whose samples lend their identity to the calls that draw on it."""

    def __init__(self, dataset: Dataset, position: int) -> None:
        self.dataset, self.position = dataset, position
        # What the step before was asked for is computed together, as soon as any of it is needed.
        self.expected, dataset.demands = dataset.demands, {}
        self.expected_calls: list[weakref.ref[Call]] = []


class _Loops(threading.local):
    def __init__(self) -> None:
        self._steps: list[Step] = []

    @contextmanager
    def within(self, step: Step) -> Iterator[None]:
        # Loops may overlap rather than nest, and another thread may end one.
        steps = self._steps
        steps.append(step)
        try:
            yield
        finally:
            steps.remove(step)

    def innermost(self) -> Step | None:
        return next(reversed(self._steps), None)


# The steps of the loops over readers that this thread is in.
loops = _Loops()
_serials = itertools.count()


class Call:
    """One call of an operator."""

    __slots__ = (
        "__weakref__",
        "count",
        "depth",
        "form",
        "gpu",
        "is_placed",
        "key",
        "operands",
        "origin",
        "results",
        "serial",
        "signature",
        "step",
        "threads",
    )

    def __init__(
        self,
        form: Form,
        origin: str,
        operands: list[Operand],
        count: int,
        step: Step | None,
        key: Key | None,
        gpu: int | None,
        threads: int | None,
    ) -> None:
        self.form, self.origin, self.operands, self.count = form, origin, operands, count
        self.step, self.key, self.gpu, self.threads = step, key, gpu, threads
        self.serial = next(_serials)
        # Results that were computed along with another one.
        self.results: dict[Result, TensorList[Any]] = {}
        earlier = [one.call for one in operands if isinstance(one, Edge)]
        # Whether the results depend on which samples these are, as random ones do.
        self.is_placed: bool = key is not None or self.reads or any(c.is_placed for c in earlier)
        self.depth: int = 1 + max([call.depth for call in earlier], default=0)
        # The same call has the same signature in every step.
        self.signature: int = hash((form, origin, *[call.signature for call in earlier]))
        if step is not None and self.signature in step.expected:
            step.expected_calls.append(weakref.ref(self))

    @property
    def reads(self) -> bool:
        return self.step is not None and self.form is self.step.dataset.form
