"""Seeded benchmarks. Run one as ``python -m benchmarks.<name>``."""
