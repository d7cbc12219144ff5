"""How a result that came with a note compares with the run. Notes store the code, so any sentence may be reworded."""

from typing import NamedTuple


class Meaning(NamedTuple):
    # The kind of note that it makes.
    kind: str
    # Whether its figure may be set beside the run's.
    figures_compare: bool
    explanation: str


# Nobody signed the result, so the site vouches for none of it.
_CLAIM = "According to the author's own result, from the same model of device,"
COMPARISONS = {
    "within_band": Meaning("reproduced", True, f"{_CLAIM} it came close enough to match the published figure."),
    "outside_band": Meaning(
        "could_not_reproduce", True, f"{_CLAIM} it missed the published figure, although the software was alike."
    ),
    "unlike_software": Meaning(
        "environment_note",
        True,
        f"{_CLAIM} it missed the published figure. The software, the machine or the way of timing may be why.",
    ),
    "failed": Meaning("could_not_reproduce", False, f"{_CLAIM} it did not pass the checks."),
    "other_hardware": Meaning(
        "environment_note",
        False,
        "It was measured on another model of device, so it says nothing about the published figure.",
    ),
    "inconclusive": Meaning(
        "environment_note",
        False,
        "The machine or its software kept it from being fully checked, so it says nothing about the published figure.",
    ),
}
