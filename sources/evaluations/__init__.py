"""Published KernelBench evaluations, and the fast_p, chart and pass@k that scoring and leaderboards share with them."""
