"""The policies of AutoAugment."""

from collections.abc import Sequence

from godali._errors import ArgumentError, bad_argument, warn
from godali.auto_aug.core._augmentation import Augmentation

_Step = tuple[Augmentation, float, int | None]


class Policy:
    """Sequences of augmentations, of which each sample gets one.

    Args:
        name: The name in messages.
        num_magnitude_bins: The bins that each augmentation's range is divided into.
        sub_policies: The sequences. A step is an augmentation, the probability that it is applied,
            and its magnitude bin, or None if it has no magnitudes.
    """

    def __init__(
        self, name: str, num_magnitude_bins: int, sub_policies: Sequence[Sequence[_Step]]
    ) -> None:
        self.name = name
        self.num_magnitude_bins = num_magnitude_bins
        if not isinstance(num_magnitude_bins, int) or num_magnitude_bins < 1:
            raise bad_argument("Policy", "num_magnitude_bins", "must be a positive integer")
        if not isinstance(sub_policies, list | tuple) or not all(
            isinstance(steps, list | tuple) for steps in sub_policies
        ):
            raise self._bad("must be a list of lists of steps")
        used = dict.fromkeys(self._checked(step) for steps in sub_policies for step in steps)
        renamed = {one: one for one in used}
        if len({one.name for one in used}) < len(used):
            width = len(str(len(used) - 1))
            for number, one in enumerate(used):
                renamed[one] = one.augmentation(name=f"{number:0{width}}__{one.name}")
        self.sub_policies = tuple(
            tuple((renamed[one], probability, level) for one, probability, level in steps)
            for steps in sub_policies
        )

    @property
    def augmentations(self) -> dict[str, Augmentation]:
        """The augmentations by name. If several had one name, all names start with a number."""
        by_name = {step[0].name: step[0] for steps in self.sub_policies for step in steps}
        return dict(sorted(by_name.items()))

    def __repr__(self) -> str:
        named = [[(one.name, *rest) for one, *rest in steps] for steps in self.sub_policies]
        return f"Policy({self.name!r}, {self.num_magnitude_bins}, {named})"

    def _checked(self, step: _Step) -> Augmentation:
        if not isinstance(step, list | tuple) or len(step) != 3:
            raise self._bad(f"has {step!r:.60} for an (augmentation, probability, magnitude bin)")
        one, probability, level = step
        if not isinstance(one, Augmentation):
            raise self._bad(f"has {one!r:.60}, which @augmentation has not made")
        if not isinstance(probability, int | float) or not 0 <= probability <= 1:
            raise self._bad(
                f"gives {one.name} the probability {probability!r}, not one from 0 to 1"
            )
        if one.mag_range is None and level is not None:
            warn(f"Policy: {one.name} has no magnitudes, so its bin in {self.name} should be None")
        elif one.mag_range is not None and level not in range(self.num_magnitude_bins):
            raise self._bad(f"gives {one.name} the bin {level!r} of {self.num_magnitude_bins}")
        return one

    @staticmethod
    def _bad(problem: str) -> ArgumentError:
        return bad_argument("Policy", "sub_policies", problem)
