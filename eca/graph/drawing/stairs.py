"""Where a diagram's boxes and arrows go: on a diagonal, with one corner in each arrow."""

from dataclasses import dataclass
from typing import NamedTuple

from eca.graph.drawing.diagram import Arrow, Box


class Route(NamedTuple):
    start: int  # the x at which the arrow leaves its source
    x: int  # of its corner
    y: int
    end: int  # the y at which it reaches its target


@dataclass(frozen=True)
class Stairs:
    box_width: int
    box_height: int = 30
    margin: int = 32
    step_x: int = 44
    step_y: int = 48
    port: int = 20  # the distance from a box's corner to where its arrows arrive
    bend_radius: int = 12
    arrowhead: int = 8

    def corner(self, box: Box) -> tuple[int, int]:
        return self.margin + box.place * self.step_x, self.margin + box.place * self.step_y

    def size(self, last: Box) -> tuple[int, int]:
        left, top = self.corner(last)
        return left + self.box_width + self.margin, top + self.box_height + self.margin

    def route(self, arrow: Arrow) -> Route:
        (left, top), (target_left, target_top) = self.corner(arrow.source), self.corner(arrow.target)
        right, middle = left + self.box_width, top + self.box_height // 2
        if arrow.source == arrow.target:  # a loop on the right side
            return Route(right, right + self.arrowhead * 5 // 2, middle, middle)
        if arrow.is_forward:
            return Route(right, target_left + self.box_width - self.port, middle, target_top)
        return Route(left, target_left + self.port, middle, target_top + self.box_height)

    def shapes(self, arrow: Arrow) -> tuple[str, str]:
        """The arrow's line as SVG path data, and its head as the points of a polygon."""
        (start, x, y, end), head, half = self.route(arrow), self.arrowhead, self.arrowhead // 2
        if arrow.source == arrow.target:
            neck, top = start + head, y - head
            loop = f"M{start} {y + head}C{x + head} {y + 2 * head} {x + head} {y - 2 * head} {neck} {top}"
            return loop, f"{neck},{top - half} {neck},{top + half} {start},{top}"
        sign = 1 if arrow.is_forward else -1
        bend, neck = sign * self.bend_radius, end - sign * head
        line = f"M{start} {y}H{x - bend}q{bend} 0 {bend} {bend}V{neck}"
        return line, f"{x - half},{neck} {x + half},{neck} {x},{end}"
