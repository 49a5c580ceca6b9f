"""Slow, literal versions of the methods, for tests to check and benchmarks to race."""
