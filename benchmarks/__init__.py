"""Speed, scale and endurance. docs/operators/performance.md has the method and the figures."""
