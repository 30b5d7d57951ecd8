"""The flows' runners: a pipeline's steps as Prefect tasks, in threads or on Dask, or in this process alone."""
