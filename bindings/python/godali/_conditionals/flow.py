"""Runs the `if` statements of one call of a converted function.

On a per-sample condition both sides run, one after the other, from the same values of what they
assign. If some samples return, the rest of the function runs on the others.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable
from typing import Any

from godali._conditionals.branches import ABSENT, Fork, Unmerged, copied
from godali._conditionals.places import UNSET, Place, Watched, variables
from godali._errors import ArgumentError, GodaliError, user_line
from godali.data_node import DataNode


@dataclasses.dataclass
class _Assigned:
    place: Place
    before: Any
    # The value at the end of each side that has run.
    after: list[Any]
    # The same with its containers copied, as switching sides undoes assignments to their items.
    copies: list[Any]


class _Statement:
    """An `if` on a per-sample value, with a side under way."""

    def __init__(self, number: int, test: DataNode) -> None:
        self.number, self.line, self.fork = number, user_line(), Fork(test)
        self.side = 0
        # For each side: whether its samples have returned, which may be a node, and what.
        self.returned: list[bool | DataNode] = [False, False]
        self.results = [ABSENT, ABSENT]
        # Whether the side under way is the rest of the function.
        self.trails = False
        self._assigned: dict[Hashable, _Assigned] = {}
        self.fork.enter(0)

    def note(self, place: Place) -> None:
        if place.identity not in self._assigned:
            before = place.get()
            self._assigned[place.identity] = _Assigned(
                place, before, [before] * self.side, [before] * self.side
            )

    def end_side(self) -> None:
        for assigned in self._assigned.values():
            assigned.after.append(value := assigned.place.get())
            assigned.copies.append(copied(value))

    def switch(self) -> None:
        self.end_side()
        for assigned in self._assigned.values():
            assigned.place.set(assigned.before)
        self.side = 1
        self.fork.enter(1)

    def trail(self, side: int) -> None:
        for assigned in self._assigned.values():
            assigned.place.set(assigned.after[side])
        self.side, self.trails = side, True
        self.fork.enter(side)

    def absorb(self, inner: _Statement) -> None:
        """Ends a statement that trails within the side under way."""
        side = self.side
        inner.returned[inner.side] = self.returned[side]
        inner.results[inner.side] = self.results[side]
        self.results[side] = inner.merge_results()
        self.returned[side] = inner.fork.merge(*inner.returned)
        for assigned in self._assigned.values():
            if (value := assigned.place.get()) is not assigned.before:
                sides = [value if one == inner.side else ABSENT for one in (0, 1)]
                assigned.place.set(inner.fork.merge(*sides))

    def merge_assigned(self) -> None:
        for assigned in self._assigned.values():
            assigned.place.set(self._merged(assigned))

    def _merged(self, assigned: _Assigned) -> Any:
        place = assigned.place
        going_on = [side for side in (0, 1) if self.returned[side] is not True]
        first, second = assigned.after[going_on[0]], assigned.after[going_on[-1]]
        if first is second and (len(going_on) == 2 or first is assigned.before):
            return first
        problem = "it must be assigned in both branches"
        if first is UNSET or second is UNSET:
            if not place.is_variable:
                # Its owner may have been made in the branch.
                return second if first is UNSET else first
        elif type(first) is Unmerged or type(second) is Unmerged:
            return first if type(first) is Unmerged else second
        else:
            try:
                return self.fork.merge(
                    *(assigned.copies[side] if side in going_on else ABSENT for side in (0, 1))
                )
            except GodaliError as error:
                problem = str(error)
        return Unmerged(f"{place.name} has no value after the if at {self.line}: {problem}")

    def merge_results(self) -> Any:
        self.fork.leave()
        try:
            return self.fork.merge(*self.results)
        except ArgumentError as error:
            problem = f"both branches must return values of one structure: {error}"
            raise ArgumentError(f"if ({self.line}): {problem}") from None


class Flow:
    """The open statements of one call. Each `if` of the function has a number."""

    def __init__(self) -> None:
        self._open: list[_Statement] = []
        self._taken: dict[int, bool | None] = {}
        self.running = True
        """False from a `return` to the end of its side."""
        self.result: Any = None

    def __enter__(self) -> Flow:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        if self._open:
            self._open[0].fork.leave()
            if failure is None:
                raise self._refusal(self._open[-1], "an exception has left a branch")

    def enter(self, number: int, test: Any, assigned: Callable[[], Any], jumps: bool) -> bool:
        """Returns whether the first side runs."""
        if not isinstance(test, DataNode):
            taken = self._taken[number] = bool(test)
            return taken
        self._taken[number] = None
        self._open.append(statement := _Statement(number, test))
        if jumps:
            raise self._refusal(statement, "break and continue cannot depend on a sample")
        for place in variables(assigned):
            statement.note(place)
        return True

    def switch(self, number: int) -> bool:
        """Returns whether the second side runs."""
        if self._taken[number] is not None:
            return not self._taken[number]
        self._innermost(number).switch()
        self.running = True
        return True

    def leave(self, number: int) -> bool:
        """Returns whether the function returns `result` now."""
        if self._taken[number] is not None:
            return False
        statement = self._innermost(number)
        statement.end_side()
        self.running = True
        whole = [one if isinstance(one, bool) else None for one in statement.returned]
        if whole in ([True, False], [False, True]):
            statement.trail(whole.index(False))
            return False
        result = self._open.pop().merge_results()
        if whole == [True, True]:
            return self.returns(result)
        statement.merge_assigned()
        if None in whole:
            self._open.append(rest := _Statement(number, statement.fork.merge(*statement.returned)))
            rest.returned[0], rest.results[0] = True, result
            rest.trail(1)
        return False

    def returns(self, value: Any) -> bool:
        """Returns whether the function returns `result` now, as no side is left to run."""
        while self._open:
            statement = self._open[-1]
            statement.returned[statement.side], statement.results[statement.side] = True, value
            if not statement.trails:
                self.running = False
                return False
            value = self._open.pop().merge_results()
        self.result = value
        return True

    def watch(self, owner: Any) -> Any:
        return Watched(owner, self._note) if self._open else owner

    def _note(self, place: Place) -> None:
        for statement in self._open:
            statement.note(place)

    def _innermost(self, number: int) -> _Statement:
        statement = next(one for one in reversed(self._open) if not one.trails)
        if statement.number != number:
            raise self._refusal(statement, "an exception has left a branch")
        while self._open[-1] is not statement:
            statement.absorb(self._open.pop())
        return statement

    @staticmethod
    def _refusal(statement: _Statement, problem: str) -> GodaliError:
        return GodaliError(f"if ({statement.line}): {problem}")
