"""Long work in small tasks: on this process, on all cores or on a Dask cluster, saved as it arrives.

campaign     the resumable map
fingerprint  what tells one campaign from another
reads        what a user's Python can read
store        the finished tasks, in the output folder
pool         what a campaign asks of the place where its tasks run
local        the pools of one machine
cluster      the pool of a Dask scheduler
worker       what a worker does with a task
"""
