"""Background duties. The `jobs` worker runs the `run(house, stop)` of each module in a thread."""
