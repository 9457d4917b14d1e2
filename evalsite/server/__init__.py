"""The web server, the worker inside it, and the health check."""
