"""Batch processing: one job per input image.

`planning` builds the jobs from `sources` and `output_names`, and `existing_outputs` applies
--overwrite and --resume. `runner` passes them to a `worker`, on `thread_pool`, `process_pool`
or `dask_pool`, and prints the results.
"""
