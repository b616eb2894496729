"""Long work in small tasks: on this process, on all cores or on a Dask cluster, saved as it arrives.

campaign     the resumable map
store        the finished tasks, in the output folder
fingerprint  what tells one campaign from another, down to what a user's Python reads
pools        the places where tasks run: this process, or one for each core
cluster      the pool of a Dask scheduler, which is optional
worker       how a task reaches another process, and what is done with it there
"""
