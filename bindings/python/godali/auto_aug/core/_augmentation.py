"""An operation on samples, with the way from a magnitude bin to its parameter."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from godali import _graph
from godali._conditionals.functions import converted
from godali._errors import ArgumentError, bad_argument
from godali.auto_aug.core._magnitudes import SignedBin, signed_bin
from godali.data_node import DataNode

MagnitudeRange: TypeAlias = tuple[float, float] | NDArray[Any]
_KEEP: Any = object()
_Parameter = inspect.Parameter


class Augmentation:
    """What the `augmentation` decorator makes of a function. It describes the arguments."""

    def __init__(
        self,
        op: Callable[..., DataNode],
        mag_range: MagnitudeRange | None = None,
        randomly_negate: bool | None = None,
        mag_to_param: Callable[[Any], ArrayLike] | None = None,
        param_device: str | None = None,
        name: str | None = None,
    ) -> None:
        self.op = op
        self.mag_range = mag_range
        self.randomly_negate = bool(randomly_negate)
        self.mag_to_param: Callable[[Any], Any] = mag_to_param or np.array
        self.param_device = param_device or "cpu"
        self.name = name or op.__name__
        self.__doc__ = op.__doc__
        parameters = list(inspect.signature(op).parameters.values())
        if sum(one.kind <= _Parameter.POSITIONAL_OR_KEYWORD for one in parameters) < 2:
            raise ArgumentError(f"{self.name}: must take the samples and a parameter by position")
        if self.param_device not in ("cpu", "gpu", "auto"):
            raise self._bad("param_device", 'must be "cpu", "gpu" or "auto"')
        if not isinstance(mag_range, np.ndarray | None) and np.shape(mag_range) != (2,):
            raise self._bad("mag_range", "must be a pair of ends, or a NumPy array of magnitudes")
        named = (_Parameter.POSITIONAL_OR_KEYWORD, _Parameter.KEYWORD_ONLY)
        self._options = {one.name: one.default for one in parameters[2:] if one.kind in named}

    def __call__(
        self,
        data: DataNode,
        *,
        magnitude_bin: int | DataNode | SignedBin | None = None,
        num_magnitude_bins: int | None = None,
        **kwargs: Any,
    ) -> DataNode:
        """Applies the operation. Of the other keywords it gets those that it names."""
        for option, default in self._options.items():
            if default is _Parameter.empty and option not in kwargs:
                raise self._bad(option, "is required")
        parameter = None
        if self.mag_range is not None:
            parameter = self._parameter(magnitude_bin, self._magnitudes(num_magnitude_bins))
            if (data.device if self.param_device == "auto" else self.param_device) == "gpu":
                parameter = parameter.gpu()
        options = {name: value for name, value in kwargs.items() if name in self._options}
        result: DataNode = converted(self.op)(data, parameter, **options)
        return result

    def augmentation(
        self,
        mag_range: MagnitudeRange | None = _KEEP,
        randomly_negate: bool | None = _KEEP,
        mag_to_param: Callable[[Any], ArrayLike] | None = _KEEP,
        param_device: str | None = _KEEP,
        name: str | None = _KEEP,
        augmentation_cls: type[Augmentation] | None = None,
    ) -> Augmentation:
        """Returns the same operation with some of its settings changed."""
        given = {
            "mag_range": mag_range,
            "randomly_negate": randomly_negate,
            "mag_to_param": mag_to_param,
            "param_device": param_device,
            "name": name,
        }
        settings: dict[str, Any] = {
            key: getattr(self, key) if value is _KEEP else value for key, value in given.items()
        }
        return (augmentation_cls or type(self))(self.op, **settings)

    def __repr__(self) -> str:
        return f"Augmentation({self.name!r}, mag_range={self.mag_range})"

    def _bad(self, argument: str, problem: str) -> ArgumentError:
        return bad_argument(self.name, argument, problem)

    def _magnitudes(self, count: int | None) -> NDArray[Any]:
        if isinstance(self.mag_range, np.ndarray):
            if count not in (None, len(self.mag_range)):
                raise self._bad(
                    "num_magnitude_bins", f"must be {len(self.mag_range)}, as mag_range"
                )
            return self.mag_range
        if count is None or self.mag_range is None:
            raise self._bad("num_magnitude_bins", "is required")
        return np.linspace(*self.mag_range, count, dtype=np.float32)

    def _parameter(self, chosen: int | DataNode | SignedBin | None, magnitudes: Any) -> DataNode:
        if chosen is None:
            raise self._bad("magnitude_bin", "is required")
        plain = chosen.bin if isinstance(chosen, SignedBin) else chosen
        if not isinstance(plain, DataNode):
            if not -len(magnitudes) <= plain < len(magnitudes):
                raise self._bad("magnitude_bin", f"must be below {len(magnitudes)}, not {plain}")
            magnitudes = [magnitudes[plain]]
        if self.randomly_negate:
            signed = chosen if isinstance(chosen, SignedBin) else signed_bin(chosen)
            table = self._table([one for value in magnitudes for one in (value, -value)])
            per_sample = isinstance(plain, DataNode)
            index = signed.signed_magnitude_idx if per_sample else signed.random_sign
            return _graph.constant(table)[index]
        table = self._table(magnitudes)
        return (
            _graph.constant(table)[plain]
            if isinstance(plain, DataNode)
            else _graph.constant(table[0])
        )

    def _table(self, magnitudes: Any) -> NDArray[Any]:
        values = [self.mag_to_param(magnitude) for magnitude in magnitudes]
        if any(isinstance(one, DataNode) or _graph.holds_nodes(one) for one in values):
            raise self._bad("mag_to_param", "must return numbers: call operators in the operation")
        arrays = [np.asarray(one) for one in values]
        if len({(one.shape, one.dtype) for one in arrays}) != 1:
            raise self._bad("mag_to_param", "must return one shape and type for all magnitudes")
        return np.stack(arrays)
