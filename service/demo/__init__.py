"""A casino that plays by itself, for demos, drills and benchmarks."""
