"""Fetches a page. It is stored whole, so that its later parts need no request. After a kill it is fetched again."""

from eca.core.records import Intent, Result
from eca.core.state import State
from eca.core.text import valid_unicode
from eca.nodes.context import RunContext
from eca.tools.context import ToolError
from eca.tools.proposals import Fetch


def stored_page(wanted: Fetch, run: RunContext) -> str | None:
    """The digest of the page, if the call asks for a later part of one that the thread has."""
    if not wanted.offset:
        return None
    return next((each.full for each in run.journal.latest(Result) if each.url == wanted.url), None)


def fetch_page(wanted: Fetch, blank: Result, state: State, run: RunContext) -> Result:
    def fetch() -> Result:
        from eca.tools.download import download

        if stored := stored_page(wanted, run):
            text = run.store.blobs.get(stored).decode()
        else:
            try:
                page = download(wanted.url)
            except (ToolError, ValueError, RecursionError) as error:
                return blank.model_copy(update={"text": run.settings.redact(valid_unicode(str(error))), "ok": False})
            text = run.settings.redact(valid_unicode(page.text))
            blank.images = [run.store.blobs.put_image(page.image)] if page.image else []
        end = wanted.offset + run.view(state).limits.read_chars
        more = f"\n[It has {len(text):,} characters. Go on with offset={end}.]" if end < len(text) else ""
        whole = run.store.blobs.put(text.encode()) if more or wanted.offset else None
        shown = text[wanted.offset : end] or f"It has only {len(text):,} characters."
        return blank.model_copy(update={"text": shown + more, "full": whole, "url": wanted.url})

    run.journal.once(Intent, lambda: Intent(text=wanted.url))
    return run.journal.once(Result, fetch)
