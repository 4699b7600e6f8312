"""The random operators, and the generators that they take as `rng`."""

from typing import TYPE_CHECKING, Any

from godali.dynamic._rng import RNG, get_default_rng, set_seed

__all__ = ["RNG", "get_default_rng", "set_seed"]

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
