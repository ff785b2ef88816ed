"""Orders the nodes so that the graph reads from top to bottom."""

from collections.abc import Iterator, Sequence

from langgraph.graph import END, START


def reading_order(nodes: Sequence[str], edges: Sequence[tuple[str, str]]) -> list[str]:
    """Order the nodes by moving one at a time while that lowers the cost. The start stays first, and the exits last."""
    tail = [*(source for source, target in edges if target == END), END]
    middle = [node for node in nodes if node not in (START, *tail)]

    def cost(order: list[str]) -> tuple[int, int, int]:
        """In order of importance: nodes with no edge from above, edges that point up, and the total edge length."""
        place = {node: index for index, node in enumerate([START, *order, *tail])}
        spans = [place[target] - place[source] for source, target in edges]
        led_to = {target for source, target in edges if place[source] < place[target]}
        return len(place) - len(led_to), sum(span < 0 for span in spans), sum(map(abs, spans))

    while cost(best := min(_moves(middle), key=cost)) < cost(middle):
        middle = best
    return [START, *middle, *tail]


def _moves(order: list[str]) -> Iterator[list[str]]:
    for node in order:
        rest = [other for other in order if other != node]
        for index in range(len(order)):
            yield [*rest[:index], node, *rest[index:]]
