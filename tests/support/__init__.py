"""Real servers, repositories and simulated models for the tests and benchmarks."""
