"""/wanted for every GPU, for one with many runs to check, and for one with none."""

from unittest.mock import patch


def fill(folder):
    """The starter catalog and the reruns' own states are enough."""


def visits(client_of):
    with patch("reruns.display.wanted.SHOWN_OF_ONE_GPU", 2):
        for address in ("/wanted", "/wanted?gpu=nvidia-h100-pcie", "/wanted?gpu=amd-instinct-mi300x"):
            yield "visitor", address, client_of["visitor"].get(address)
