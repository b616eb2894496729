"""Long work in small tasks: on this process, on all cores or on a Dask cluster, saved as it arrives.

campaign   the resumable map
identity   what tells one campaign from another
store      the finished tasks, in the output folder
pools      where the tasks run
cluster    the pool of a Dask scheduler
worker     what a worker does with a task
records    results and summaries as JSON
grid       the runs of a sweep
"""
