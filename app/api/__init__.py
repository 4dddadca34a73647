"""The HTTP API: its routes, and the middleware that every request passes."""
