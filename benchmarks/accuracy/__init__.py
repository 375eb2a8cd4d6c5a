"""One module per family, each run as ``python -m benchmarks.accuracy.NAME``."""
