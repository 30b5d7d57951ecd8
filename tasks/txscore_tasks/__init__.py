"""The Prefect runner: each step of a pipeline becomes a task, in threads or on Dask."""
