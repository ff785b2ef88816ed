"""The interactive prompt.

The engine runs in the main thread, where a signal can stop it exactly as it stops `eca run`. The screen has a thread of
its own. It imports little, so that it is up first.
"""
