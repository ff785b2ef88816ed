"""The environment in which commands run."""

import os

from eca.config.settings import VARIABLES

# Commands run unattended, so they must not start a pager or an editor, or ask for a password.
_UNATTENDED = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_EDITOR": "true",
    "GIT_SEQUENCE_EDITOR": "true",  # in `git rebase -i`, git's `sequence.editor` would override GIT_EDITOR
    **dict.fromkeys(("HGEDITOR", "JJ_EDITOR", "SVN_EDITOR", "GH_EDITOR", "KUBE_EDITOR"), "false"),
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",  # or `git status` would write to the index
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",  # so that output is not lost to a timeout
}
# These could make a command do something other than what its permission check assumed.
_UNSAFE_VARIABLES = (
    *("BASH_ENV", "BASHOPTS", "SHELLOPTS", "CDPATH", "PWD", "POSIXLY_CORRECT"),
    *("GREP_OPTIONS", "RIPGREP_CONFIG_PATH", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"),
)


def command_environment(secret: str) -> dict[str, str]:
    """The user's environment variables, without any that contain the API key, and set up for unattended use."""
    dropped = {*VARIABLES["api_key"], "ECA_DATABASE_URL", "ECA_FAULT", "ECA_SERVE_AUTH", *_UNSAFE_VARIABLES}
    kept = {
        name: value for name, value in os.environ.items() if name not in dropped and not (secret and secret in value)
    }
    return kept | _UNATTENDED
