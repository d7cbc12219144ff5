from sources.kit.git.history import *  # noqa: F403
