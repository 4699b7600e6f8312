"""The names that DALI has under `experimental`."""

import sys

from godali import dynamic

__all__ = ["dynamic"]

# Both names give the same modules, so that classes and state are shared.
for _name, _module in list(sys.modules.items()):
    if f"{_name}.".startswith("godali.dynamic."):
        sys.modules[__name__ + _name.removeprefix("godali")] = _module
