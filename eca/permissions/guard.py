"""The command guard's blocklist.

It prevents accidents, not attacks: it sees only the text of a script, not what the programs in it do.
"""

import os
import re
from pathlib import Path

from eca.permissions.shell.invocations import Invocation, real_path
from eca.permissions.shell.words import PIPE, UNKNOWN
from eca.permissions.shell.wrappers import find_roots, inline_script, inner_commands, program, script_file

_AS_ANOTHER_USER = {"sudo", "sudoedit", "su", "doas", "pkexec"}
_POWER = {"shutdown", "reboot", "halt", "poweroff"}
_DOWNLOADERS = {"curl", "wget", "fetch", "aria2c", "http", "https"}
_WRITE_TO_OPERANDS = re.compile(r"tee|shred|truncate|wipefs|blkdiscard|mkswap|mke2fs|mkfs(\..+)?")
_PARTITIONERS = {"fdisk", "sfdisk", "gdisk", "sgdisk", "parted"}
_HARMLESS_DEVICE = re.compile(r"/dev/(null|zero|full|stdin|stdout|stderr|tty|(fd|shm|tcp|udp)(/.*)?)")


def blocklist_reason(call: Invocation, workspace: Path) -> str:
    """Why the call is on the blocklist, as a phrase that follows "it", or "" if the call is not on the list."""
    name, rest = program(call.args), call.args[1:]
    if name in _AS_ANOTHER_USER:
        return "runs a command as another user"
    if name in _POWER or (name == "systemctl" and _POWER & {*rest}) or (name == "init" and {"0", "6"} & {*rest}):
        return "shuts down or restarts the machine"
    if any(_is_device(call.folder, path) for path in _written_paths(call)):
        return "writes to a device"
    if _runs_download(call):
        return "runs a download in a shell"
    if any(_is_outside(call.folder, path, workspace) for path in _removed_trees(call)):
        return "could remove a folder that is not inside the workspace"
    return ""


def _removed_trees(call: Invocation) -> list[str]:
    name, rest = program(call.args), call.args[1:]
    if name == "rm":
        end = rest.index("--") if "--" in rest else len(rest)
        if any(re.match(r"-[a-zA-Z]*[rR]|--r", arg) for arg in rest[:end]):
            return [arg for arg in rest[:end] if not arg.startswith("-")] + list(rest[end + 1 :])
    if name == "find" and ("-delete" in rest or any(program(each) == "rm" for each in inner_commands(call.args))):
        return [f"{root}/{UNKNOWN}" for root in find_roots(call.args)]  # the files under the root, not the root itself
    return []


def _is_outside(folder: Path | None, path: str, workspace: Path) -> bool:
    """Whether removing `path` removes something outside the workspace, or the workspace itself.

    Removing a link does not remove its target, so the last part of the path is not resolved.
    """
    parent, slash, name = path.rpartition("/")
    if name in ("", ".", ".."):
        real = real_path(folder, path) if path else None
    else:
        real = None if path.startswith(UNKNOWN) else real_path(folder, parent + slash)
        real = real and real / name
    return real is not None and workspace not in real.parents


def _written_paths(call: Invocation) -> list[str]:
    name, rest = program(call.args), call.args[1:]
    paths = [target for operator, target in call.redirects if ">" in operator]
    if name == "dd":
        paths += [arg.removeprefix("of=") for arg in rest if arg.startswith("of=")]
    elif name in ("cp", "mv", "install"):
        paths += rest[-1:]
    elif _WRITE_TO_OPERANDS.fullmatch(name) or (name in _PARTITIONERS and not {"-l", "--list", "print"} & {*rest}):
        paths += rest
    return paths


def _is_device(folder: Path | None, path: str) -> bool:
    # Check the path as written first, since /dev/stdout is a link to wherever eca's own output goes.
    if _HARMLESS_DEVICE.fullmatch(os.path.normpath(path.removesuffix(UNKNOWN))):
        return False
    real = str(real_path(folder, path))
    return real.startswith("/dev/") and not _HARMLESS_DEVICE.fullmatch(real)


def _runs_download(call: Invocation) -> bool:
    file = script_file(call.args)
    if file == "/dev/stdin":
        return bool(call.stdin_from & _DOWNLOADERS)
    code = inline_script(call.args) or "".join(call.args[:1])
    return bool(call.args_from & _DOWNLOADERS) and (file == PIPE or code.lstrip().startswith(UNKNOWN))
