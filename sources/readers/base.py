"""An older address of `sources.kit.reader`."""

from sources.kit.reader import *  # noqa: F403
