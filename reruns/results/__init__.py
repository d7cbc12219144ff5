"""From a runner's signed result to a run, a verdict and a confirmation."""
