"""Lessons, read from TOML files. docs/teaching.md describes the format."""

import re
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gbviz.explain.stages.beat import Beat
from gbviz.io.builtin import BUILTINS, load_builtin
from gbviz.io.preparation.recipe import TINY_ROWS, Recipe
from gbviz.io.preparation.source import Source
from gbviz.io.tables import ReadOptions
from gbviz.model.settings import SPECS
from gbviz.resources import resource
from gbviz.state.files.importing import ImportRequest
from gbviz.state.files.opening import open_file, open_request
from gbviz.state.focus import FocusChanges
from gbviz.state.lessons.entries import check_entry
from gbviz.state.lessons.facts import check_claim, check_text
from gbviz.state.lessons.question import Ask, read_question
from gbviz.state.run import Run
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

_MOST_BYTES = 1 << 20
# The parser's memory grows with the square of a key's parts. A lesson needs three at most.
_LONG_KEY = re.compile(r"""(\.[ \t]*+([\w-]++|"([^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){10}""")
_OF_THE_DATA = ("data", "table", "target", "weight", "offset", "parameters", "test_share")
_CARRIED_OVER = (
    "settings",
    "view",
    "residual",
    "follows",
)  # and those of the data, until it is another
_REVEALED = (
    "text",
    "settings",
    "stage",
    "row",
    "node",
    "play",
    "view",
    "only",
    "cues",
    "claims",
    "slider",
    "stops",
    "task",
    "until",
    "then",
)
_NAMED_STAGES = ("end", "best")
ACTIONS = ("row", "leaf", "stage", "data")
FOLLOWED = ("stage", "row", "node")
RESIDUALS = {"actual - prediction": True, "prediction - actual": False}  # to `Focus.flipped`


@dataclass(frozen=True)
class LessonStep:
    text: str = ""
    view: str = "tree"
    data: str = "demo"  # a built-in name, or a table beside the lesson
    table: str = ""  # CSV text, in the place of `data`
    target: str | None = None
    weight: str | None = None
    offset: str | None = None
    parameters: dict = field(default_factory=dict)  # of a generated set
    test_share: float | None = None
    settings: dict = field(default_factory=dict)
    residual: str | None = None  # one of RESIDUALS; None leaves the user's choice
    slider: str = ""  # the setting whose control is on the slide
    stops: list = field(default_factory=list)  # that slider's values, if not the panel's
    stage: int | str = "end"
    row: int = 0
    node: int | None = None
    follows: list | None = None  # those of FOLLOWED in which facts follow the learner; None is all
    play: bool = False
    alone: bool = False  # maximise the view
    cues: list = field(default_factory=list)  # each a name, then its arguments
    claims: list = field(default_factory=list)  # comparisons of facts that the text relies on
    only: list = field(default_factory=list)  # the views and parts in sight; all if empty
    task: str = ""  # what the learner is asked to do
    until: str = ""  # what shows that it was done: one of ACTIONS, a setting's change, or a claim
    then: str = ""  # what is said after that
    ask: Ask | None = None

    @property
    def revealed(self) -> LessonStep:
        """The step once its question is answered. A new text does without the old one's claims."""
        if self.ask is None:
            return self
        claims = [] if "text" in self.ask.reveal else self.claims
        return replace(replace(self, ask=None, claims=claims), **self.ask.reveal)

    @property
    def has_controls(self) -> bool:
        return bool(self.task or self.slider or self.ask)

    @property
    def goal(self) -> str:
        """The claim that holds while the task is done, if it has one."""
        return self.until if "{" in self.until else ""

    def focus_on(self, run: Run) -> FocusChanges:
        """What the step looks at, as far as the run has it."""
        history, model = run.history, run.model
        named = {"end": history.last_stage, "best": history.best_test_stage or history.last_stage}
        stage = named[self.stage] if isinstance(self.stage, str) else self.stage
        stage = min(stage, history.last_stage)
        nodes = model.trees[(stage - 1) * model.trees_per_round].n_nodes if stage else 0
        return {
            "stage": stage,
            "part": 0,
            "beat": Beat.ADD,
            "row": self.row if self.row < run.data.n_rows else 0,
            "node": self.node if self.node is not None and self.node < nodes else None,
            "selection": None,
            "feature": None,
            "score": None,
        }

    @property
    def data_key(self) -> tuple[Any, ...]:
        return tuple(getattr(self, key) for key in _OF_THE_DATA)

    def source(self, progress: Progress) -> Source:
        if self.parameters:
            return load_builtin(self.data, **self.parameters)
        columns: dict[str, Any] = {
            "target": self.target,
            "weight": self.weight,
            "offset": self.offset,
            "test_share": self.test_share,
        }
        if self.table:
            chosen = {key: value for key, value in columns.items() if value is not None}
            request = ImportRequest("The lesson's table", self.table, ReadOptions(header=True))
            return open_request(request.choosing(**chosen), progress).document.source
        document = open_file(self.data, progress=progress, **columns).document
        if document.imported is not None:
            raise GbvizError("A lesson's data must be a table, not a model.")
        source, recipe = document.source, document.source.recipe
        if len(source.table) <= TINY_ROWS:  # a lesson may quote a small file's test error
            return source.revised(replace(recipe, test_share=recipe.share_for(TINY_ROWS + 1)))
        return source


@dataclass(frozen=True)
class Lesson:
    title: str
    steps: tuple[LessonStep, ...]


def builtin_lessons() -> list[Path]:
    return sorted(resource("assets", "lessons").glob("*.toml"))


def tour_path() -> Path:
    """The two-minute tour, which is a lesson like the others."""
    return resource("assets", "tour.toml")


def read_lesson(path: Path) -> Lesson:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise GbvizError("it is larger than 1 MB")
        text = path.read_text(encoding="utf-8-sig")
        if _LONG_KEY.search(text):
            raise GbvizError("it has a key of more than ten parts")
        return _lesson(tomllib.loads(text), path.parent)
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error)
        raise GbvizError(f"{path.name} is not a usable lesson: {cause}") from error


def _lesson(content: dict[str, Any], folder: Path) -> Lesson:
    title, entries = content.get("title"), content.get("step")
    if not (isinstance(title, str) and isinstance(entries, list) and entries):
        raise GbvizError("it needs a title and at least one [[step]].")
    steps = [LessonStep()]
    for number, entry in enumerate(entries, 1):
        try:
            steps.append(_step(entry, steps[-1], folder))
        except GbvizError as error:
            raise GbvizError(f"in step {number}: {error}") from error
    return Lesson(title, tuple(steps[1:]))


def _step(entry: Any, before: LessonStep, folder: Path) -> LessonStep:
    check_entry(LessonStep, entry, "a step", apart=["ask"])
    carried = _CARRIED_OVER + (() if entry.keys() & {"data", "table"} else _OF_THE_DATA)
    step = LessonStep(**({key: getattr(before.revealed, key) for key in carried} | entry))
    if "table" in entry and ("data" in entry or not step.table.strip()):
        raise GbvizError("a table is CSV text, and takes the place of data.")
    step = _checked(
        replace(
            step,
            data=_data(step, folder),
            settings=_settings(step.settings) if "settings" in entry else step.settings,
            ask=None,
        )
    )
    return _asking(step, read_question(entry["ask"])) if "ask" in entry else step


def _asking(step: LessonStep, ask: Ask) -> LessonStep:
    """Only the step's own view is in sight, unless it names more: others give answers away."""
    if step.task:
        raise GbvizError("a step has a task or asks; a task may go in the reveal.")
    for key in ask.reveal.keys() - set(_REVEALED):
        raise GbvizError(f"reveal may have {', '.join(_REVEALED)}, but not {key!r}.")
    check_entry(LessonStep, ask.reveal, "reveal")
    changes: dict[str, Any] = {"only": [ask.reveal["view"]]} if "view" in ask.reveal else {}
    changes |= ask.reveal
    if "settings" in changes:
        changes["settings"] = step.settings | _settings(changes["settings"])
    after = _checked(replace(step, **changes))
    ask = replace(ask, reveal={key: getattr(after, key) for key in changes})
    return replace(step, only=step.only or [step.view], ask=ask)


def _checked(step: LessonStep) -> LessonStep:
    if not step.text.strip():
        raise GbvizError("a step needs a text.")
    if isinstance(step.stage, str) and step.stage not in _NAMED_STAGES:
        raise GbvizError(f"stage must be a number, 'end' or 'best', not {step.stage!r}.")
    for cue in step.cues:
        if not (isinstance(cue, list) and cue and all(isinstance(word, str) for word in cue)):
            raise GbvizError(f'a cue is a list of texts, such as ["feature", "x0"], not {cue!r}.')
    if (step.task or step.until or step.then) and not (
        step.task and (step.goal or step.until in (*ACTIONS, *SPECS))
    ):
        kinds = f"{', '.join(ACTIONS)}, a setting or a claim"
        raise GbvizError(f"a task goes with an until, which is {kinds}.")
    if any(each not in FOLLOWED for each in step.follows or ()):
        raise GbvizError(f"follows lists any of {', '.join(FOLLOWED)}.")
    for text in (step.text, step.task, step.then):
        check_text(text)
    for claim in (*step.claims, *filter(None, [step.goal])):
        check_claim(claim)
    return replace(
        step,
        text=" ".join(step.text.split()),
        residual=_residual(step),
        stops=_stops(step),
    )


def _data(step: LessonStep, folder: Path) -> str:
    data = step.data if step.data in BUILTINS else str(folder.absolute() / step.data)
    if data not in BUILTINS and not Path(data).is_file():
        raise GbvizError(f"{step.data!r} is neither a file nor one of {', '.join(BUILTINS)}.")
    if step.table and step.parameters:
        raise GbvizError("parameters are for generated data, not for a table.")
    if step.test_share is not None:
        Recipe(test_share=step.test_share)
        if not step.table and data in BUILTINS and (data == "demo" or BUILTINS[data].parameters):
            raise GbvizError(f"test_share does not apply to {data}, which has its own test rows.")
    return data


def _residual(step: LessonStep) -> str | None:
    residual = step.residual and step.residual.replace("−", "-")
    if residual is not None and residual not in RESIDUALS:
        raise GbvizError(f"residual is {' or '.join(map(repr, RESIDUALS))}, not {residual!r}.")
    return residual


def _stops(step: LessonStep) -> list[Any]:
    offered = [name for name, spec in SPECS.items() if not spec.each]
    if step.slider and step.slider not in offered:
        raise GbvizError(f"slider must be one of {', '.join(offered)}.")
    if step.stops and not (step.slider and SPECS[step.slider].number and len(step.stops) > 1):
        raise GbvizError("stops are two or more values for a slider of numbers.")
    return [_setting(step.slider, stop) for stop in step.stops]


def _settings(chosen: dict[str, Any]) -> dict[str, Any]:
    for name in chosen.keys() - SPECS.keys():
        raise GbvizError(f"there is no setting {name!r}.")
    return {name: _setting(name, value) for name, value in chosen.items()}


def _setting(name: str, value: Any) -> Any:
    """Text is read as in the panel's fields, since TOML has no None for a "full" depth."""
    return SPECS[name].parse(value) if isinstance(value, str) else SPECS[name].checked(value)
