"""The interactive prompt.

The engine runs in the main thread, where a signal can stop it exactly as it stops `eca run`. The screen runs in its own
thread, and imports little so that it appears before the engine has loaded.
"""
