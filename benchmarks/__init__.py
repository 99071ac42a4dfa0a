"""Each module times one job beside its baseline: `python -m benchmarks.NAME`, or all of them with `make bench`."""
