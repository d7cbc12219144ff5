"""Anyone measuring a run again, with `kernelindex-runner reproduce`. None of it moves an evidence level."""
