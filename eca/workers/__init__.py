"""Workers: processes that run queued threads, and take over the threads of a worker that has died."""
