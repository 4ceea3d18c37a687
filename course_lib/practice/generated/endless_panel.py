"""The practice panel: the learner selects a family, and generates problems from random seeds."""

import random
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

from course_lib.display import markup
from course_lib.display.events import Event
from course_lib.display.html import render_html
from course_lib.display.number_parser import read_number
from course_lib.display.session import Displayable, MarkdownRenderer, View
from course_lib.practice.generated import attempts
from course_lib.practice.generated.families import FAMILIES, SEED_COUNT, problem
from course_lib.practice.state import NumberState
from course_lib.practice.status import find_weak_families
from course_lib.practice.storage.answers import DRAFT_PREFIX, get_answer_store


@dataclass(frozen=True)
class Endless(Displayable):
    """The displayable that `endless` returns."""

    family: str | None
    seed: int | None

    def create_state(self, render_markdown: MarkdownRenderer) -> EndlessState:
        """Create the state of a new panel."""
        return EndlessState(self, render_markdown)

    def as_markdown(self) -> str:
        """Return the first problem, for a reader without a kernel."""
        return problem(self.family or next(iter(FAMILIES)), self.seed or 0).as_markdown()


def endless(family: str | None = None, seed: int | None = None) -> Endless:
    """Create a practice panel that generates a new problem at each press of its button.

    Parameters
    ----------
    family : str, optional
        The initial family, a key of `FAMILIES`. By default, the one with an unfinished problem, or
        else the one whose topic has the most wrong answers.
    seed : int, optional
        The initial seed, from 0 to 999999. By default, that of the learner's last problem.

    Returns
    -------
    Endless
        It is displayed as a panel when it is the value of a cell.

    Examples
    --------
    >>> from course_lib import practice
    >>> practice.endless("bound", seed=1).as_markdown()[:23]
    '**The bound (seed 1).**'
    """
    problem(next(iter(FAMILIES)) if family is None else family, 0 if seed is None else seed)
    return Endless(family, None if seed is None else int(seed))


class ProblemState(NumberState):
    """The text box of one generated problem."""

    def __init__(self, family: str, seed: int, render_markdown: MarkdownRenderer) -> None:
        super().__init__(problem(family, seed), render_markdown)
        self.family, self.seed = family, seed
        self.draft_text: str | None = None  # kept if another tab replaces the family's one draft

    def load_answer(self, prefix: str = "") -> str | None:
        """Return the saved answer, or the draft if `prefix` is `DRAFT_PREFIX`."""
        answers = get_answer_store().read()
        if prefix != DRAFT_PREFIX:
            attempt = attempts.get_attempt(self.family, self.seed, answers)
            return attempt.latest_text if attempt else None
        draft = attempts.get_draft(self.family, answers)
        if draft is None:
            self.draft_text = None
        elif draft[0] == self.seed:
            self.draft_text = draft[1]
        return self.draft_text

    def save_answer(self, answer: str | None, prefix: str = "") -> None:
        """Save `answer`, as a draft if `prefix` is `DRAFT_PREFIX`. None withdraws a draft."""
        if prefix == DRAFT_PREFIX:
            self.draft_text = answer
            attempts.save_draft(self.family, self.seed, answer)
        elif answer is not None:
            attempts.save_attempt(self.family, self.seed, answer)


class EndlessState:
    """The controls that select a problem, and the state of the selected problem."""

    kind = "question"

    def __init__(self, panel: Endless, render_markdown: MarkdownRenderer) -> None:
        self.panel, self.render_markdown = panel, render_markdown
        self.error_message, self.has_been_visible = "", False
        self._select_initial_problem()

    def _select_initial_problem(self) -> None:
        answers, weak = get_answer_store().read(), find_weak_families()
        self.families = weak + [family for family in FAMILIES if family not in weak]
        unfinished = attempts.list_unfinished_problems(answers)
        family = self.panel.family or (unfinished[0][0] if unfinished else self.families[0])
        seed = self.panel.seed
        if seed is None:
            latest = attempts.get_latest_attempt(family, answers)
            unfinished_seeds = (seed for name, seed in unfinished if name == family)
            seed = next(unfinished_seeds, latest.seed if latest else 0)
        self._set_problem(family, seed)

    def _set_problem(self, family: str, seed: int) -> None:
        self.family, self.seed = family, seed
        self.problem_state = ProblemState(family, seed, self.render_markdown)

    def _try_seed(self, family: str, seed_text: str) -> None:
        try:
            seed: Any = read_number(seed_text)
            problem(family, seed)
            self._set_problem(family, int(seed))
        except ValueError:
            self.error_message = (
                f"Not changed. A seed is a whole number from 0 to {SEED_COUNT - 1}."
            )

    def handle_event(self, event: Event) -> None:
        """Handle an event of the controls, or pass it to the problem's state."""
        value: Any = event.get("value")
        # The quiz above may be answered after this state is created, so select the problem again
        # when the panel first becomes visible.
        if event["type"] == "visible" and not self.has_been_visible:
            self._select_initial_problem()
        self.has_been_visible = True
        if event["type"] in ("slide", "input", "press", "answer"):
            self.error_message = ""
        previous_family, previous_seed = self.family, self.seed
        match event["type"]:
            case "slide":
                family = self.families[int(value)]
                draft = attempts.get_draft(family, get_answer_store().read())
                self._set_problem(family, draft[0] if draft else self.seed)
            case "input":
                self._try_seed(self.family, value)
            case "open":  # after a restart, the front end sends the displayed problem
                link = dict(parse_qsl(value))
                if link.get("family") in FAMILIES:
                    self._try_seed(link["family"], link.get("seed", "0"))
            case "press":
                prompt = self.problem_state.question.prompt
                while problem(self.family, seed := random.randrange(SEED_COUNT)).prompt == prompt:
                    pass
                self.problem_state.save_answer(None, DRAFT_PREFIX)
                self._set_problem(self.family, seed)
            case _:
                self.problem_state.handle_event(event)
        if event["type"] != "open" and (self.family, self.seed) != (previous_family, previous_seed):
            attempts.save_current_problem(self.family, self.seed, previous_family)

    def render_view(self) -> View:
        """Render the controls and the problem."""
        weak = find_weak_families()
        labels = [
            f"{family} (to revisit)" if family in weak else family for family in self.families
        ]
        link = urlencode({"family": self.family, "seed": self.seed})
        # Omit the link from an exported page, where it would override the learner's saved problem.
        link_attribute = t' data-link="{link}"' if self.has_been_visible else ""
        controls = (
            markup.render_select(
                "slide", "family", "Kind", labels, self.families.index(self.family)
            )
            + markup.render_number_box("seed", "Seed", str(self.seed))
            + markup.render_button("press", "", "New problem")
            + render_html(
                t'<p class="sgd-objection" role="status"{link_attribute}>{self.error_message}</p>'
            )
        )
        return {"controls": controls} | self.problem_state.render_view()
