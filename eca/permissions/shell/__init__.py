"""A judge of bash scripts that never runs them.

`parse` reads a script, `trace` lists the calls it could make, and three judges look at each call: `proof` (does it
only read?), `rules` (did the user allow or deny it?) and `guard` (is it on the blocklist?). To learn which
files a search or git would print, `proof` asks that program for their names, through `probe`.
"""

from eca.permissions.rules import check_rule
from eca.permissions.shell.judgement import Judgement, judge
from eca.permissions.shell.probe import Place

__all__ = ["Judgement", "Place", "check_rule", "judge"]
