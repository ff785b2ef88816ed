"""The layout of the few lines that the prompt redraws. Everything above them is the terminal's own scrollback."""

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout import AnyContainer, ConditionalContainer, Dimension, HSplit, Layout, Window
from prompt_toolkit.layout.controls import BufferControl, FormattedTextControl
from prompt_toolkit.layout.menus import CompletionsMenu
from prompt_toolkit.layout.processors import ConditionalProcessor, PasswordProcessor, Processor
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from eca.frontends.terminal.interactive.live import DIM, LiveArea

STYLE = Style.from_dict(
    {
        "completion-menu": "bg:default fg:default",
        "completion-menu.completion.current": "noreverse bg:default ansicyan bold",
        "completion-menu.meta.completion": f"bg:default {DIM}",
        "completion-menu.meta.completion.current": "bg:default ansicyan",
        "scrollbar.background": "bg:default",
        "scrollbar.button": "bg:default",
    }
)


def layout(live: LiveArea, buffer: Buffer) -> Layout:
    def width() -> int:
        return get_app().output.get_size().columns

    def above() -> StyleAndTextTuples:
        lines = live.lines(width(), get_app().output.get_size().rows)
        menu = live.menu.lines(width(), is_typing=bool(buffer.text)) if live.menu else []
        return [*lines, ("", "\n" if lines and menu else ""), *menu]

    is_secret = Condition(lambda: bool(live.menu and live.menu.secret))
    search = SearchToolbar(backward_search_prompt="  search: ", forward_search_prompt="  search: ", ignore_case=True)
    processors: list[Processor] = [ConditionalProcessor(PasswordProcessor(), is_secret)]
    input_window = Window(
        BufferControl(buffer, processors, search_buffer_control=search.control, preview_search=True),
        get_line_prefix=lambda number, wraps: "  " if number or wraps else [("ansicyan bold", "> ")],
        height=Dimension(min=1, max=12),
        dont_extend_height=True,
        wrap_lines=True,
    )
    rule = Window(char="─", height=1, style=DIM)
    rows: list[AnyContainer] = [
        ConditionalContainer(
            Window(FormattedTextControl(above), dont_extend_height=True),
            Condition(lambda: any(piece[1] for piece in above())),
        ),
        rule,
        input_window,
        search,
        CompletionsMenu(max_height=8),
        rule,
        Window(FormattedTextControl(lambda: live.toolbar.line(width())), height=1),
    ]
    return Layout(HSplit(rows), input_window)
