from sources.kit.git.process import *  # noqa: F403
