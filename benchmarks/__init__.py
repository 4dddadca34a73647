"""The product beside its peers. `python -m benchmarks` fills docs/benchmarks, a page from each folder."""
