"""Durable storage for threads: their logs, their steps and the snapshots of their workspaces."""
