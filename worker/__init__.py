"""What runs long: the queue, one task per job kind and the worker process."""
