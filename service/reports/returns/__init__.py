"""What honest tables should return, and how far chance can move it."""
