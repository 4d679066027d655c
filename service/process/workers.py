"""The background processes that a casino needs."""

WORKERS = ("timers", "projector", "jobs")
