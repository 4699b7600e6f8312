"""Gives each sample one of several operations."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from godali._conditionals.branches import Fork
from godali._conditionals.functions import converted
from godali._errors import bad_argument
from godali.data_node import DataNode


def select(
    ops: Sequence[Callable[..., Any]],
    selected_op_idx: DataNode | int,
    *op_args: Any,
    **op_kwargs: Any,
) -> Any:
    """Is `ops[selected_op_idx](*op_args, **op_kwargs)`, with an index for each sample.

    An index beyond either end means the operation at that end.
    """
    if not ops:
        raise bad_argument("select", "ops", "is empty")
    sides = [functools.partial(converted(one), *op_args, **op_kwargs) for one in ops]
    if not isinstance(selected_op_idx, DataNode):
        return sides[min(max(selected_op_idx, 0), len(ops) - 1)]()
    return Fork(selected_op_idx, len(ops)).run(sides)
