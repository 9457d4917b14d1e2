"""What the engine keeps between workers."""
