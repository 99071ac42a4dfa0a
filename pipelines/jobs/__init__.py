"""Run folders, the detached runner, and local or Dask execution."""
