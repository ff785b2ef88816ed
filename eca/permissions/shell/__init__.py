"""Static analysis of bash scripts, to decide whether they need approval. The scripts are never run.

`parse` reads a script, and `invocations` lists the calls that it could make. Three modules then check each call:
`read_only` (does it only read?), `rules` (did the user allow or deny it?) and `guard` (is it on the blocklist?). To
learn which files a search or git would print, `read_only` asks that program for their names, through `probe`.
"""

from eca.permissions.rules import check_rule
from eca.permissions.shell.judgement import Judgement, judge
from eca.permissions.shell.probe import ShellContext

__all__ = ["Judgement", "ShellContext", "check_rule", "judge"]
