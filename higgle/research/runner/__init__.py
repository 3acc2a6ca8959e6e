"""The batch runner: workers, Dask, time limits, progress, resume and a results folder."""
