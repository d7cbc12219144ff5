"""An older address of `sources.kit.git`."""

from sources.kit.git import *  # noqa: F403
