"""What a built-in lesson says of a method holds for most seeds, and not just for its own.

A seed draws generated data anew, or splits a table anew, and is also the `random_state`. The demo
and a lesson's own table have one set of rows, so there only the `random_state` varies.

A claim is about one row if its facts name a row with @, or change with the followed row. After a
new draw that row is another one, so such a claim is checked only on the lesson's own data.
"""

import os
from collections import Counter
from dataclasses import replace
from functools import cache, lru_cache

import pytest

from gbviz.io.builtin.generated import GENERATORS
from gbviz.model.settings import Settings
from gbviz.state.document import Document
from gbviz.state.focus import Focus
from gbviz.state.lessons import other_settings
from gbviz.state.lessons.facts import filled, holds
from gbviz.state.lessons.lesson import RESIDUALS, builtin_lessons, read_lesson
from gbviz.state.run import finished_run
from gbviz.state.snapshot import FollowedRow, Snapshot
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import no_progress

SEEDS = int(os.environ.get("GBVIZ_LESSON_SEEDS", "12"))
MOST = 2 / 3
LARGE_TABLE_CELLS = 50_000


def reseeded(source, seed):
    if source.builtin in GENERATORS:
        table, test = GENERATORS[source.builtin].tables(**source.parameters, seed=seed)
        return replace(source, table=table, test_table=test)
    is_split = source.builtin is not None and source.test_table is None
    return source.revised(replace(source.recipe, seed=seed)) if is_split else source


def claims_of(step):
    """With those that make a choice the right one."""
    return [*step.claims, *(each.when for each in (step.ask.choices if step.ask else ()))]


def snapshot_of(step, source, seed=None):
    seeded = {} if seed is None else {"random_state": seed}
    settings = Settings.of(source.dataset.target.task, **step.settings | seeded)
    run = other_settings.finished_run(Document(source, settings))
    focus = Focus(**step.focus_on(run), flipped=RESIDUALS.get(step.residual, False))
    return Snapshot(run, focus, FollowedRow.of(run, focus))


def is_about_a_row(claim, snapshot):
    rows = range(0, snapshot.data.n_rows, snapshot.data.n_rows // 3 or 1)
    wordings = {filled(claim, snapshot.looking(row=row)) for row in (snapshot.focus.row, *rows)}
    return "@" in claim or len(wordings) > 1


def is_slow(step, source):
    """Such steps get a third of the seeds."""
    is_forest = (
        step.settings.get("method") == "random_forest" and "n_estimators" not in step.settings
    )
    return is_forest or source.dataset.X.size > LARGE_TABLE_CELLS


def shares_held(lesson):
    """For each step's number and claim about a method, the share of seeds for which it holds."""
    sources, general, reseed = {}, [], cache(reseeded)
    for number, asking in enumerate(lesson.steps, 1):
        for step in (asking, asking.revealed) if asking.ask else (asking,):
            if not (claims := list(filter(None, claims_of(step)))):
                continue
            if (key := repr(step.data_key)) not in sources:
                sources[key] = step.source(no_progress)
            own = snapshot_of(step, sources[key])
            assert [claim for claim in step.claims if not holds(claim, own)] == [], number
            claims = [c for c in claims if holds(c, own) and not is_about_a_row(c, own)]
            general += [(number, step, sources[key], claims)] * bool(claims)
    held, tried = Counter(), Counter()
    for seed in range(SEEDS):
        for number, step, source, claims in general:
            if seed % 3 == 0 or not is_slow(step, source):
                snapshot = snapshot_of(step, reseed(source, 100 + seed), 100 + seed)
                tried.update((number, claim) for claim in claims)
                held.update((number, claim) for claim in claims if holds(claim, snapshot))
    return {key: held[key] / count for key, count in tried.items()}


@pytest.fixture(autouse=True)
def _steps_share_their_runs(monkeypatch):
    monkeypatch.setattr(other_settings, "finished_run", lru_cache(16)(finished_run))


@pytest.mark.parametrize("path", builtin_lessons(), ids=lambda path: path.stem)
def test_claims_about_a_method_hold_for_most_seeds(path):
    shares = shares_held(read_lesson(path))
    assert {claim: share for claim, share in shares.items() if share < MOST} == {}


def lesson_with(tmp_path, *claims):
    path = tmp_path / "own.toml"
    lines = 'data = "diabetes"', 'settings = { method = "random_forest", n_estimators = 3 }'
    path.write_text(
        "\n".join(['title = "t"', "[[step]]", 'text = "t"', *lines, f"claims = {list(claims)}"])
    )
    return read_lesson(path)


def test_a_lucky_seed_is_found_out_and_a_row_is_left_alone(tmp_path):
    lucky, sound = "{test_error:1} < 72", "{test_error:end} < {test_error:end with n_estimators=1}"
    shares = shares_held(
        lesson_with(tmp_path, lucky, sound, "{actual} == 151", "{actual@0} == 151")
    )
    assert shares.keys() == {(1, lucky), (1, sound)}
    assert shares[1, lucky] < 0.2 < MOST < shares[1, sound]


@pytest.mark.parametrize(
    ("change", "cause"),
    [("depth=2", "no setting 'depth'"), ("max_depth=0", "max_depth"), ("n_estimators=999", "300")],
)
def test_other_settings_are_checked_when_the_lesson_is_read(tmp_path, change, cause):
    with pytest.raises(GbvizError, match=cause):
        lesson_with(tmp_path, f"{{test_error with {change}}} > 0")
