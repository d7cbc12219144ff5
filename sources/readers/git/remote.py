from sources.kit.git.remote import *  # noqa: F403
