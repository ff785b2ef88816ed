"""The workspace's files: snapshots, restoring, diffs and merges."""
