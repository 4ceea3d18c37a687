"""The interface between a host and a demo or question, and the dispatch to the active host."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from copy import copy
from typing import Protocol, TypedDict

from course_lib.display.events import Event, PrefetchEvent

type View = dict[str, str]  # the HTML of each part, in order. Hosts send only the changed parts
type MarkdownRenderer = Callable[[str], str]  # converts Markdown with $math$ to HTML

is_prefetching = ContextVar("is_prefetching", default=False)


class PrefetchCancelled(Exception):
    """Raised by a state whose next view is too slow to prefetch."""


class PanelState(Protocol):
    """The state machine of one displayed panel: it handles events and renders views."""

    kind: str

    def handle_event(self, event: Event) -> None: ...

    def render_view(self) -> View: ...


class Displayable(ABC):
    @abstractmethod
    def create_state(self, render_markdown: MarkdownRenderer) -> PanelState:
        """Return a new state, which shares no mutable data with any other."""

    @abstractmethod
    def as_markdown(self) -> str:
        """Return the static fallback, for a notebook without a kernel."""

    def _ipython_display_(self) -> None:
        if display_hooks:
            display_hooks[-1](self)
        else:
            # Imported late: Pyodide has no IPython.
            from course_lib.hosts.jupyter.widget import display_in_jupyter

            display_in_jupyter(self)


# A host other than Jupyter appends its display function.
display_hooks: list[Callable[[Displayable], None]] = []


class Reply(TypedDict, total=False):
    """The reply to an event. Each view has only the parts that differ from `Session.view`."""

    view: View  # after the real event, if there was one
    prefetched: View  # absent if the prefetch failed
    milliseconds: float  # absent if no frame was computed; the front end paces prefetches by it


class Session:
    """A state, the view that its front end has received, and the states that it has prefetched."""

    def __init__(self, state: PanelState) -> None:
        self.state, self.view = state, state.render_view()
        # By the `repr` of each event on the path from `state`.
        self.prefetched: dict[tuple[str, ...], tuple[PanelState, View]] = {}

    def handle_event(self, event: Event | PrefetchEvent) -> Reply:
        """Return the parts that `event` changes or, for "prefetch", that its value would change."""
        if event["type"] != "prefetch":
            return self._commit_event(event)
        reply = self._commit_event(event["commit"]) if "commit" in event else Reply()
        start_time = time.perf_counter()
        # Errors are dropped, like `PrefetchCancelled`: the real event would raise them again.
        with suppress(Exception), is_prefetching.set(True):
            _, view = self._prefetch_path([*event.get("after", []), event["value"]])
            reply["prefetched"] = self._select_changed_parts(view)
            reply["milliseconds"] = 1000 * (time.perf_counter() - start_time)
        return reply

    def _commit_event(self, event: Event) -> Reply:
        reply, key = Reply(), repr(event)
        descendants = {path[1:]: node for path, node in self.prefetched.items() if path[0] == key}
        node, self.prefetched = descendants.pop((), None), descendants
        if node:
            self.state, view = node
        else:
            start_time = time.perf_counter()
            self.state.handle_event(event)
            view = self.state.render_view()
            reply["milliseconds"] = 1000 * (time.perf_counter() - start_time)
        reply["view"] = self._select_changed_parts(view)
        self.view.update(reply["view"])
        return reply

    def _prefetch_path(self, events: list[Event]) -> tuple[PanelState, View]:
        """Return the state and view after `events`, computed on copies of `state`."""
        if not events:
            return self.state, self.view
        path = tuple(map(repr, events))
        if path not in self.prefetched:
            state = copy(self._prefetch_path(events[:-1])[0])
            state.handle_event(events[-1])
            self.prefetched[path] = state, state.render_view()
        return self.prefetched[path]

    def _select_changed_parts(self, view: View) -> View:
        return {name: html for name, html in view.items() if html != self.view[name]}
