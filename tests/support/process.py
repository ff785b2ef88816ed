"""Starts `eca` in a real process. It is forked from one that has done the slow imports, which saves seconds."""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import suppress
from multiprocessing import forkserver, util
from multiprocessing.connection import Connection

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["tests.support.warm"])
_COMMANDS_THAT_FORK = {"eval", "serve", "worker"}


class EcaProcess:
    """`eca` in a session of its own. `streams` are the descriptors of its stdin, stdout and stderr.

    With `fresh`, it is a new `python -m eca` that inherits nothing, as when a user starts it.
    """

    def __init__(self, arguments, folder, environment, streams, *, fresh=False):
        self._arguments = [str(each) for each in arguments]
        streams = [Connection(os.dup(each)) for each in streams]  # a connection can be sent to another process
        self._process = _PROCESSES.Process(target=_main, args=(self._arguments, folder, environment, streams, fresh))
        self._process.start()
        self.pid = self._process.pid
        for stream in streams:
            stream.close()

    def is_alive(self):
        return self._process.is_alive()

    def send_signal(self, number):
        if self.is_alive():
            with suppress(ProcessLookupError):  # it has only just ended
                os.kill(self.pid, number)

    def wait(self, seconds=None):
        """Returns the exit code, or raises `TimeoutExpired`."""
        self._process.join(seconds)
        if self._process.exitcode is None:
            raise subprocess.TimeoutExpired(["eca", *self._arguments], seconds)
        return self._process.exitcode


def _main(arguments, folder, environment, streams, fresh):
    from eca.cli import main

    if os.isatty(streams[0].fileno()):
        os.login_tty(os.dup(streams[0].fileno()))
    else:
        os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number, (name, mode) in enumerate([("stdin", "r"), ("stdout", "w"), ("stderr", "w")]):
        os.dup2(streams[number].fileno(), number)
        streams[number].close()
        setattr(sys, name, open(number, mode, buffering=1, closefd=False))  # noqa: SIM115
    if fresh:
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        os.execv(sys.executable, [sys.executable, "-m", "eca", *arguments])
    forkserver._forkserver.__init__()  # so that what eca forks has this environment, and not the tests'
    if _COMMANDS_THAT_FORK.intersection(arguments[:1]):
        _start_warm_forkserver()
    main(arguments, prog_name="eca")


def _start_warm_forkserver():
    """Start eca's own fork server as a copy of this process, so that it need not import everything again.

    This must happen before eca has any thread, lock or connection.
    """

    def fork(python, command, descriptors):
        if pid := os.fork():
            return pid
        try:
            for each in set(map(int, os.listdir("/dev/fd"))) - {0, 1, 2, *descriptors}:  # noqa: PTH208
                with suppress(OSError):  # the listing's own descriptor
                    os.close(each)
            util.spawnv_passfds = spawn
            exec(command[command.index("-c") + 1], {})
        finally:
            os._exit(0)

    spawn, util.spawnv_passfds = util.spawnv_passfds, fork
    forkserver.ensure_running()
    util.spawnv_passfds = spawn
