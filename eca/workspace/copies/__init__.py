"""Copies of a project in which its commands can run, for proofs, forks and child threads.

Making or using a copy never changes the original folder.
"""
