"""Read-only views of threads, for front ends and exports."""
