"""Notes that came with a runner's result."""

from tests.support.cast import make_user
from tests.support.reproductions import measured_run, post_reproduction

_PROBLEM = "class Model: reproduced = True"


def fill(folder):
    run, user = measured_run(problem=_PROBLEM), make_user("reproducer", "user")
    for changes in (
        {},
        {"device": {"name": "NVIDIA L4"}, "protocol": {"sandbox": "none"}},
        {"status": "incorrect_numerical", "cause": "An invented cause."},
    ):
        assert post_reproduction(user, run, problem=_PROBLEM, **changes).status_code == 201


def visits(client_of):
    """`every_state` visits the page of each run."""
    return ()
