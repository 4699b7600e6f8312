"""The state of random numbers."""

from __future__ import annotations

import copy
import hashlib
import numbers
import secrets
import threading
from typing import Any

from godali._errors import bad_argument
from godali.dynamic import _state
from godali.dynamic._record import Key, Step, loops

# The ranks of draws that are made in a reader's loop, but not for its samples, start here.
_ASIDE = 2**62
_COUNTERS = ("_first", "_next", "_unused", "_aside", "_position")


class RNG:
    """Gives each call of a random operator its key.

    The calls in a step of a reader are numbered as the random operators of a pipeline are, and
    draw by each sample's place in the epoch. Every other call has a number of its own.
    """

    # The position of the reader's step in which the seed was set.
    _seeded_in: int | None

    def __init__(self, seed: int | None = None) -> None:
        self._start(secrets.randbits(63) if seed is None else seed)
        if seed is None:
            self._seeded_in = None

    @property
    def seed(self) -> int:
        """Setting it starts the numbers again."""
        return self._seed

    @seed.setter
    def seed(self, value: int) -> None:
        self._start(value)

    def __call__(self) -> int:
        """Returns a random number of 32 bits."""
        self._aside += 1
        return mixed((self._seed, _ASIDE + self._aside)) % 2**32

    def clone(self) -> RNG:
        """Returns a generator that gives the same numbers from here on."""
        return copy.copy(self)

    def get_state(self) -> str:
        """Returns the state as JSON."""
        counters = {name[1:]: getattr(self, name) for name in _COUNTERS}
        return _state.write("RNG", seed=str(self._seed), **counters)

    def set_state(self, state: str) -> None:
        with _state.reading("RNG", state) as stored:
            seed = _state.number(int(stored["seed"]), -(2**63), 2**63 - 1)
            counters = {name: _state.number(stored[name[1:]], -1, 2**61) for name in _COUNTERS}
        self._seed, self._seeded_in = seed, None
        vars(self).update(counters)

    def _start(self, seed: Any) -> None:
        if not isinstance(seed, numbers.Integral) or not -(2**63) <= int(seed) < 2**64:
            raise bad_argument("RNG", "seed", f"must be an integer of 64 bits, not {seed!r:.60}")
        self._seed = (int(seed) + 2**63) % 2**64 - 2**63
        # Each step takes ranks from _first on, and is at _next. None from _unused on was taken.
        self._first = self._next = self._unused = self._aside = 0
        self._position = -1
        loop = loops.innermost()
        self._seeded_in = None if loop is None else loop.position

    def _draw(self, step: Step | None, loop: Step | None) -> tuple[Step | None, Key]:
        """Returns a key, and the step again unless the draw is independent of it."""
        # A seed that is set in every step must give the same numbers in every step.
        if step is None or step.position == self._seeded_in:
            if loop is not None and loop.position != self._seeded_in:
                self._aside += 1
                return None, (self._seed, _ASIDE + self._aside)
            self._unused += 1
            return None, (self._seed, self._unused - 1)
        if step.position != self._position:
            # A position that may have come before, as with another reader, needs new keys.
            if not 0 <= self._position < step.position:
                self._first = self._unused
            self._position, self._next, self._seeded_in = step.position, self._first, None
        self._next += 1
        self._unused = max(self._unused, self._next)
        return step, (self._seed, self._next - 1)


def mixed(key: Key) -> int:
    """Returns 63 bits that follow from a key."""
    digest = hashlib.blake2b(repr(key).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


class _Default(threading.local):
    def __init__(self) -> None:
        self.rng = RNG()


_default = _Default()


def get_default_rng() -> RNG:
    """Returns this thread's generator, which serves the calls that have no `rng`."""
    return _default.rng


def set_seed(seed: int) -> None:
    """Seeds this thread's generator."""
    _default.rng.seed = seed
