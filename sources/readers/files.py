"""An older address of `sources.kit.files`."""

from sources.kit.files import *  # noqa: F403
from sources.kit.folders import file_at as file_at
