"""Commands that maintain the installation: ps, gc, trust, doctor and demo."""

import sys
from pathlib import Path

import click

from eca.frontends.commands.completion import thread_ids
from eca.frontends.commands.options import endpoint_options, json_option, project_option
from eca.frontends.commands.shared import open_engine, warn


@click.command()
@click.option("--stop", "thread", metavar="ID", shell_complete=thread_ids, help="Stop this thread's processes.")
@json_option
def ps(thread: str | None, as_json: bool) -> None:
    """List the background processes that threads have started, or stop a thread's."""
    import json
    import time

    from eca.core.text import duration, join_names, one_line
    from eca.frontends.terminal.escaping import printable

    with open_engine() as engine:
        if thread is not None:
            names = engine.stop_processes(thread)
            print(json.dumps(names) if as_json else f"Stopped {join_names(names) or 'nothing: none was running'}.")
            return
        running = engine.processes()
    if as_json:
        fields = ("name", "command", "workspace", "started")
        print(
            json.dumps(
                [{"thread": thread} | {name: getattr(each, name) for name in fields} for thread, each in running]
            )
        )
        return
    for thread, each in running:
        print(printable(f"{thread}  {each.name}  for {duration(time.time() - each.started)}  {one_line(each.command)}"))
    if not running:
        print("No background process is running.")


@click.command()
@click.argument("threads", metavar="[ID]...", nargs=-1, shell_complete=thread_ids)
@click.option(
    "--older-than", "days", type=click.FloatRange(0), metavar="DAYS", help="Remove finished threads older than this."
)
@click.option("--dry-run", is_flag=True, help="Only list the threads that would be removed.")
def gc(threads: tuple[str, ...], days: float | None, dry_run: bool) -> None:
    """Remove threads, and the data that only they use. Their forks are kept intact, and no workspace is touched."""
    from eca.core.text import join_names

    with open_engine() as engine:
        collected = engine.collect_garbage(threads, days, dry_run=dry_run)
    for warning in collected.warnings:
        warn(warning)
    names = join_names(collected.removed, 100) or "no thread"
    print(f"Would remove {names}." if dry_run else f"Removed {names}, and freed {collected.freed_bytes / 1e6:.1f} MB.")


@click.command()
@click.option("--revoke", is_flag=True, help="Stop trusting the project.")
@project_option
def trust(revoke: bool, project: Path) -> None:
    """Let a project's own settings take effect.

    This covers .eca/, .claude/, .env, .mcp.json, and the programs that the project's git configuration names. Read
    these files first: they can choose the endpoint that gets your key and your code, allow commands, and start
    programs. Except for agents, skills and rules, only their current content is trusted, so run this command again
    after they change.
    """
    from eca.config.trust import Trust
    from eca.core.home import Home
    from eca.engine.admin.project_files import in_use, problems
    from eca.engine.setup import check_workspace
    from eca.frontends.terminal.escaping import printable

    home = Home()
    trust = Trust(home, folder := check_workspace(project, home))
    if revoke:
        trust.revoke()
        print(printable(f"No longer trusting {folder}: only its instructions and restrictions are used."))
        return
    trust.grant()
    print(printable(f"Trusting {folder}, with its settings, hooks, commands and MCP servers as they are now."))
    for key, command in trust.git_programs:
        print(printable(f"git may run `{command}` ({key}) without asking."))
    for subject, text in in_use(home, folder):
        print(printable(f"  {subject}: {text}"))
    for problem in problems(home, folder):
        warn(problem)


@click.command()
@endpoint_options
@project_option
def doctor(project: Path, **flags: object) -> None:
    """Check the installation and the settings. This sends one small request to the model."""
    from eca.core.home import Home
    from eca.engine.admin.doctor import run_checks
    from eca.engine.args import RunArgs
    from eca.frontends.terminal import reports

    healthy = True
    for finding in run_checks(Home(), project.resolve(), RunArgs.of(flags).flags):
        reports.finding(finding.subject, finding.level, finding.text)
        healthy &= finding.level != "problem"
    sys.exit(0 if healthy else 1)


@click.command()
def demo() -> None:
    """Watch eca fix a bug and survive `kill -9`. The demo needs no key, and touches only a temporary folder."""
    from eca.frontends.demo.walkthrough import run_demo

    run_demo()
