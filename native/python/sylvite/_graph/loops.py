"""Loops. A short one whose trips are known is unrolled, and so is one that needs its counter when compiling."""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from sylvite import _core
from sylvite._graph.machine import BROKE, CONTINUED, RETURNED, Truth
from sylvite._graph.natives import Range, negated
from sylvite._graph.statements import Statements, nothing
from sylvite._tensor import Tensor
from sylvite._trace import Trace

# Copies of a body, counting the loops around it, that are unrolled by choice, and at most.
FEW_COPIES = 16
MOST_COPIES = 10_000

Loop = ast.For | ast.While


class Interpreter(Statements):
    """Reads functions into the trace's graph. With `unroll_all`, every loop that can be unrolled is."""

    def __init__(self, trace: Trace, *, unroll_all: bool = False) -> None:
        super().__init__(trace)
        trace.call = self.call
        self.unroll_all = unroll_all
        self.kept_a_loop_by_choice = False
        self.copies = 1

    @contextmanager
    def _copied(self, count: int) -> Iterator[None]:
        outer, self.copies = self.copies, self.copies * max(count, 1)
        try:
            yield
        finally:
            self.copies = outer

    def _trip(self, node: Loop) -> None:
        self.block(node.body)
        self.set_hidden(CONTINUED, False)

    def _goes_on(self, test: Callable[[], Truth]) -> Truth:
        def unless_broken() -> Any:
            return self.branch(self.hidden(BROKE), lambda: False, test)

        return self.branch(self.hidden(RETURNED), lambda: False, unless_broken)  # type: ignore[no-any-return]

    def _keep(
        self, node: Loop, condition: Truth, test: Callable[[], Truth], enter: Callable[[], None] = nothing
    ) -> None:
        tests: list[Truth] = []

        def again() -> Truth:
            tests.append(test())
            return tests[-1]

        def trip() -> Truth:
            tests.clear()
            enter()
            self._trip(node)
            return self._goes_on(again)

        self.loop(condition, trip, self.place(node))
        if condition is True and tests and tests[0] is True and self.hidden(BROKE) is False:
            if self.hidden(RETURNED) is False:
                raise _core.Error("this loop never ends")
            self.set_hidden(RETURNED, True)

    def _try_to_keep(self, keep: Callable[[], None]) -> _core.Error | None:
        """For a loop that could also be unrolled. Gives the reason if it must be."""
        if self.unroll_all:
            return _core.Error(f"this loop must be unrolled, and has over {MOST_COPIES} trips")
        self.loops_kept_by_choice += 1
        try:
            keep()
        except _core.Error as error:
            return error
        finally:
            self.loops_kept_by_choice -= 1
        self.kept_a_loop_by_choice = True
        return None

    def _leave(self, node: Loop) -> None:
        broke = self.hidden(BROKE)
        self.set_hidden(BROKE, False)
        if node.orelse:
            self.branch(negated(broke), partial(self.block, node.orelse), nothing, self.place(node))

    def _visit_While(self, node: ast.While) -> None:
        test = partial(self.condition, node.test)
        by_choice = 0 if isinstance(node.test, ast.Constant) or self.copies > 1 else FEW_COPIES
        trips, reason = 0, None
        while (condition := self._goes_on(test)) is True:
            if (
                trips >= by_choice
                and not reason
                and not (reason := self._try_to_keep(partial(self._keep, node, True, test)))
            ):
                break
            if reason and trips * self.copies > MOST_COPIES:
                raise reason
            with self._copied(2):
                self._trip(node)
            trips += 1
        if not isinstance(condition, bool):
            self._keep(node, condition, test)
        self._leave(node)

    def _keep_range(self, node: ast.For, span: range | Range, item_at: Callable[[Any], Any]) -> None:
        counter = f"<counter at line {node.lineno}>"

        def test() -> Any:
            return self.call(
                bool, self.hidden(counter) < span.stop if span.step > 0 else self.hidden(counter) > span.stop
            )

        def enter() -> None:
            self.bind(node.target, item_at(self.hidden(counter)))
            self.set_hidden(counter, self.hidden(counter) + span.step)

        self.set_hidden(counter, span.start)
        self._keep(node, test(), test, enter)

    def _unroll(self, node: ast.For, items: Iterable[Any], count: int) -> None:
        def trip(item: Any) -> None:
            self.bind(node.target, item)
            self._trip(node)

        with self._copied(count):
            for item in items:
                self.unless_left(partial(trip, item))

    def _visit_For(self, node: ast.For) -> None:
        iterable = self.visit(node.iter)
        is_tensor = isinstance(iterable, Tensor)
        span = self.call(range, iterable.__len__()) if is_tensor else iterable
        item_at = iterable.__getitem__ if is_tensor else lambda position: position
        if isinstance(span, Range):
            self._keep_range(node, span, item_at)
        elif not isinstance(span, range):
            items = self.items_of(iterable)
            self._unroll(node, items, len(items))
        elif len(span) <= 1 or len(span) * self.copies <= FEW_COPIES:
            self._unroll(node, map(item_at, span), len(span))
        elif reason := self._try_to_keep(partial(self._keep_range, node, span, item_at)):
            if len(span) * self.copies > MOST_COPIES:
                raise reason
            self._unroll(node, map(item_at, span), len(span))
        self._leave(node)
