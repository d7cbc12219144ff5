from sources.kit.git.repository import *  # noqa: F403
