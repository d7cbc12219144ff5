"""How a result that came with a note compares with the run. Notes store the code, so any sentence may be reworded."""

from typing import NamedTuple


class Meaning(NamedTuple):
    # The kind of note that it makes.
    kind: str
    # Whether its figure may be set beside the run's.
    figures_compare: bool
    explanation: str


COMPARISONS = {
    "within_band": Meaning(
        "reproduced", True, "On the run's model of device, it came as close to the published figure as a rerun must."
    ),
    "outside_band": Meaning(
        "could_not_reproduce",
        True,
        "On the run's model of device, with like software, it did not come as close to the figure as a rerun must.",
    ),
    "unlike_software": Meaning(
        "environment_note",
        True,
        "On the run's model of device, it differs from the published figure. So may the software or the way of timing.",
    ),
    "failed": Meaning("could_not_reproduce", False, "On the run's model of device, it did not pass the checks."),
    "other_hardware": Meaning(
        "environment_note",
        False,
        "It was measured on another model of device, so it says nothing about the published figure.",
    ),
    "inconclusive": Meaning(
        "environment_note",
        False,
        "The machine was not steady or a check could not be made, so it says nothing about the published figure.",
    ),
}
