"""The HTTP API: what the commands do, for a holder of a token."""
