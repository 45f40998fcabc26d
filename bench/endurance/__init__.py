"""The endurance benchmark: whether a server's memory, tasks, threads and descriptors level off, call after call."""
