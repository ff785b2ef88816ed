"""The /agent command, which manages custom agents from the prompt."""

from pathlib import Path

import click

from eca.config.agent import NO_AGENT, Agent
from eca.core.errors import UsageError
from eca.engine.admin.agents import Preview
from eca.frontends.terminal import agents
from eca.frontends.terminal.interactive.conversation import Conversation

# Maps each action to the arguments that it takes.
ACTIONS = {
    "list": "",
    "use": "NAME, or default",
    "create": "DESCRIPTION",
    "preview": "NAME",
    "edit": "NAME",
    "delete": "NAME",
    "import": "FILE",
    "export": "NAME [FILE]",
}


def agent(conversation: Conversation, text: str) -> None:
    admin, dialogue = conversation.agents, conversation.dialogue
    match text.split(maxsplit=1):
        case [] | ["list"]:
            dialogue.show(agents.listing(admin.entries(), conversation.agent))
        case ["use", name]:
            conversation.flags["agent"] = "" if name.lower() in NO_AGENT else admin.get(name).name
            dialogue.print(f"Using {conversation.flags.get('agent') or 'no custom agent'} from now on.")
        case ["create", *description]:
            if wanted := "".join(description) or dialogue.ask("What should the agent do?", "One sentence is enough"):
                _create(conversation, wanted)
        case ["preview", name]:
            dialogue.show(agents.preview(Preview.of(admin.get(name))))
        case ["edit", name]:
            dialogue.show(agents.preview(Preview.of(admin.edit(name, lambda path: _edit(conversation, path)))))
        case ["delete", name]:
            if dialogue.confirm(f"Delete {admin.deletable(name).path}?"):
                dialogue.print(f"Deleted {admin.delete(name)}.")
                conversation.flags["agent"] = conversation.agent if admin.agent_store.find(conversation.agent) else ""
        case ["import", file]:
            dialogue.show(agents.saved(*admin.import_agent(conversation.path(file), "user", replace=False)))
        case ["export", words]:
            name, _, file = words.partition(" ")
            admin.export(name, path := conversation.path(file or f"{admin.get(name).name}.md"))
            dialogue.print(f"Wrote {path}.")
        case _:
            actions = "; ".join(f"{name} {usage}".strip() for name, usage in ACTIONS.items())
            raise UsageError(f"Follow /agent with one of: {actions}.")


def _create(conversation: Conversation, description: str) -> None:
    admin, dialogue = conversation.agents, conversation.dialogue

    def draft(revising: tuple[Agent, str] | None) -> Agent:
        with conversation.screen.working("Drafting"):
            conversation.import_thread.join()
            return admin.draft(description, conversation.settings, conversation.feed.show, revising)

    def confirm(shown: Preview) -> bool | str:
        dialogue.show(agents.preview(shown))
        is_taken = admin.agent_store.path_for(shown.agent.name).exists()
        options = [f"Replace your {shown.agent.name} with it" if is_taken else "Save it", "Discard it"]
        entry = dialogue.choose(options, "or type what to change")
        return (
            {"y": True, "yes": True, "n": False, "no": False}.get(entry.lower(), entry)
            if isinstance(entry, str)
            else entry == 0
        )

    if created := agents.draft_until_confirmed(draft, confirm):
        dialogue.show(agents.saved(created, admin.save(created, replace=True)))


def _edit(conversation: Conversation, path: Path) -> None:
    try:
        conversation.screen.suspend_for(lambda: click.edit(filename=str(path)))
    except click.ClickException as error:
        raise UsageError(f"{error.message}. Set EDITOR, or open {path} yourself.") from None
