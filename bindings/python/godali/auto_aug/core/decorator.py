"""The `augmentation` decorator."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, overload

from numpy.typing import ArrayLike

from godali._errors import bad_argument
from godali.auto_aug.core._augmentation import Augmentation, MagnitudeRange
from godali.data_node import DataNode

_Operation = Callable[..., DataNode]


@overload
def augmentation(function: _Operation, **settings: Any) -> Augmentation: ...
@overload
def augmentation(
    function: None = None, **settings: Any
) -> Callable[[_Operation], Augmentation]: ...
def augmentation(  # type: ignore[misc]
    function: _Operation | None = None,
    *,
    mag_range: MagnitudeRange | None = None,
    randomly_negate: bool | None = None,
    mag_to_param: Callable[[Any], ArrayLike] | None = None,
    param_device: str | None = None,
    name: str | None = None,
    augmentation_cls: type[Augmentation] | None = None,
) -> Any:
    """Makes a function of samples and a parameter into something that policies can choose.

    The result is called with `magnitude_bin` and `num_magnitude_bins` in place of the parameter.

    Args:
        function: Takes the samples, the parameter, and any named options.
        mag_range: The magnitudes of the first and the last bin, or a NumPy array with those of all.
            Without it the parameter is None.
        randomly_negate: Whether half of the samples get the negated magnitude.
        mag_to_param: Turns a magnitude into the parameter, when the graph is defined.
        param_device: Where the parameter lies: "cpu", "gpu", or "auto" for beside the samples.
        name: The name in policies and errors. It is the function's by default.
        augmentation_cls: A subclass to make.
    """
    if isinstance(function, Augmentation) or not (function is None or callable(function)):
        problem = "must be a plain function: change an augmentation with its .augmentation()"
        raise bad_argument("augmentation", "function", problem)
    make = functools.partial(
        augmentation_cls or Augmentation,
        mag_range=mag_range,
        randomly_negate=randomly_negate,
        mag_to_param=mag_to_param,
        param_device=param_device,
        name=name,
    )
    return make if function is None else make(function)
