"""What the generated functions under fn are made of."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias, TypeVar, cast

from numpy.typing import NDArray

from godali import _graph
from godali._sampler import sampler_node
from godali.data_node import DataNode as DataNode
from godali.types import ScalarConstant

Ints: TypeAlias = int | Sequence[int] | NDArray[Any]
Floats: TypeAlias = float | Sequence[float] | NDArray[Any]
String: TypeAlias = str | os.PathLike[str]
Strings: TypeAlias = String | Sequence[String]
Sampler: TypeAlias = Iterable[SupportsIndex]
PerSample: TypeAlias = DataNode | ScalarConstant
Input: TypeAlias = PerSample | Floats
InputSets: TypeAlias = Sequence[DataNode]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def operator(name: str, random: bool) -> Callable[[_Function], _Function]:
    """Gives a declaration its body, which passes on only the arguments that the user has given.

    The library checks them, and for some it matters whether they were given at all.
    """

    def implement(declaration: _Function) -> _Function:
        @functools.wraps(declaration)
        def call(*inputs: Any, **arguments: Any) -> Any:
            if not isinstance(arguments.get("sampler"), DataNode | None):
                arguments["sampler"] = sampler_node(name, arguments)
            return _graph.call(name, random, inputs, arguments)

        # Dynamic mode makes its functions from these.
        vars(call).update(_operator=name, _random=random)
        return cast(_Function, call)

    return implement
