task: |
  The build planner has three problems. It reports a cycle when two targets merely share a dependency. For real cycles,
  the error lists targets that aren't part of the cycle. And it crashes on our generated projects, whose dependency
  chains are thousands of targets deep. Fix all three, without touching the interpreter's recursion limit.
files:
  planner.py: |
    class CycleError(Exception):
        """`cycle` is the loop in dependency order, from its first visited target back to it: ["a", "b", "a"]."""

        def __init__(self, cycle):
            super().__init__(" -> ".join(cycle))
            self.cycle = cycle


    def plan(graph, goal):
        """List the targets needed for `goal`, once each, dependencies first.

        The order is depth first, taking dependencies as listed. A target missing from `graph` has none.
        """
        order, seen = [], []

        def visit(target):
            if target in seen:
                raise CycleError(seen + [target])
            seen.append(target)
            for dependency in graph.get(target, []):
                visit(dependency)
            order.append(target)

        visit(goal)
        return order
check: python3 -B -m unittest -q hidden_test
tests:
  hidden_test.py: |
    import unittest
    from unittest import mock

    with mock.patch("sys.setrecursionlimit"):
        from planner import CycleError, plan


    class PlanTest(unittest.TestCase):
        def test_shared_dependency(self):
            graph = {"app": ["ui", "db"], "ui": ["log"], "db": ["log", "log"], "other": ["other"]}
            self.assertEqual(plan(graph, "app"), ["log", "ui", "db", "app"])

        def test_dependency_also_listed_later(self):
            self.assertEqual(plan({"a": ["b", "c", "d"], "b": ["d"]}, "a"), ["d", "b", "c", "a"])

        def test_cycles(self):
            for graph, cycle in [
                ({"app": ["a"], "a": ["leaf", "b"], "b": ["a"]}, ["a", "b", "a"]),
                ({"app": ["app"]}, ["app", "app"]),
            ]:
                with self.assertRaises(CycleError) as caught:
                    plan(graph, "app")
                self.assertEqual(caught.exception.cycle, cycle)

        def test_deep_chain(self):
            graph = {str(i): [str(i - 1)] for i in range(1, 3000)}
            with mock.patch("sys.setrecursionlimit"):
                self.assertEqual(plan(graph, "2999"), [str(i) for i in range(3000)])
solution:
  planner.py: |
    class CycleError(Exception):
        """`cycle` is the loop in dependency order, from its first visited target back to it: ["a", "b", "a"]."""

        def __init__(self, cycle):
            super().__init__(" -> ".join(cycle))
            self.cycle = cycle


    def plan(graph, goal):
        """List the targets needed for `goal`, once each, dependencies first.

        The order is depth first, taking dependencies as listed. A target missing from `graph` has none.
        """
        order, done = [], set()
        active = {goal: iter(graph.get(goal, []))}
        while active:
            target = next(reversed(active))
            dependency = next(active[target], None)
            if dependency is None:
                active.popitem()
                done.add(target)
                order.append(target)
            elif dependency in active:
                path = list(active)
                raise CycleError(path[path.index(dependency):] + [dependency])
            elif dependency not in done:
                active[dependency] = iter(graph.get(dependency, []))
        return order
