"""The events that the front end sends to a demo or question. Each is a JSON object with a `type`.

`name` is the `data-name` attribute of the element that the reader used.
"""

from typing import Literal, NotRequired, TypedDict

type Viewport = tuple[float, float | None]  # width, and the height to fill if there is one


class SlideEvent(TypedDict):
    """A slider or list has moved to the option whose index is `value`."""

    type: Literal["slide"]
    name: str
    value: str


class InputEvent(TypedDict):
    """The text `value` has been entered in a control's number box."""

    type: Literal["input"]
    name: str
    value: str


class HandleEvent(TypedDict):
    """The handle whose index is `name` has moved.

    For "drag", `value` is the pointer's position as fractions of the picture's width and height.
    For "nudge", it is the direction of an arrow key, with each component −1, 0 or 1.
    """

    type: Literal["drag", "nudge"]
    name: str
    value: tuple[float, float]


class ButtonEvent(TypedDict):
    """A button has been pressed.

    `name` is its label for "press", a playback key for "play", a tour's stop for "stop", and an
    option's id for "choose".
    """

    type: Literal["press", "play", "stop", "choose"]
    name: str


class AnswerEvent(TypedDict):
    """The text `value` has been typed in an answer box ("draft"), or submitted ("answer")."""

    type: Literal["draft", "answer"]
    value: str


class OrderingEvent(TypedDict):
    """The last step of an ordering ("undo"), or all of them ("restart"), are to be removed."""

    type: Literal["undo", "restart"]


class ResizeEvent(TypedDict):
    """The space for the picture has changed, in CSS pixels."""

    type: Literal["resize"]
    value: Viewport


class VisibleEvent(TypedDict):
    """The panel is in the viewport, or its saved answer may have changed."""

    type: Literal["visible"]


class OpenEvent(TypedDict):
    """The state in the query string `value` is to be restored, from a link or after a restart."""

    type: Literal["open"]
    value: str
    memory: NotRequired[str]  # the `repr` of the settings that have no control
    viewport: NotRequired[Viewport]


type Event = (
    SlideEvent
    | InputEvent
    | HandleEvent
    | ButtonEvent
    | AnswerEvent
    | OrderingEvent
    | ResizeEvent
    | VisibleEvent
    | OpenEvent
)


class PrefetchEvent(TypedDict):
    """The view that the event `value` would give is requested. A `Session` handles this.

    `commit` is a real event to handle first. `after` lists hypothetical events that precede `value`.
    """

    type: Literal["prefetch"]
    value: Event
    after: NotRequired[list[Event]]
    commit: NotRequired[Event]


class FontEvent(TypedDict):
    """The math font is requested. The Jupyter widget handles this."""

    type: Literal["font"]
