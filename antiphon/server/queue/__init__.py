"""The durable queue and the schedules, on DBOS.

Jobs are added in the transaction that stores their events. DBOS takes them off in a child process, which hands each
back to the server to do. It is one to a process and polls on threads, so in the server it would clash with a second
server or a host program's own DBOS, and would compete with calls for the interpreter.
"""

NAME, SCHEMA = "antiphon", "antiphon_queue"
RUNS, DELIVERIES = "runs", "deliveries"
"""The two queues. Each has the workflow of its own name, and schedules' ticks go with the deliveries."""
BEAT_S = 2.0
"""How often a worker shows its server that it is alive, and a node tells its worker which queues to work."""
SILENCE_S = 15
"""How long a frozen worker, or the worker of a frozen server, may keep its jobs."""
