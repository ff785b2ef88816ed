"""Maintenance of the installation: health checks, endpoints, agents, memories and old threads."""
