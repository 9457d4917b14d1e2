"""A run: starting and controlling it, its strategies, and the engine that makes its calls."""
