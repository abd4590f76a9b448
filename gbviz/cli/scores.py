"""The scores that `gbviz train` prints."""

from gbviz.explain.scores.catalog import Purpose, Score, scores_for
from gbviz.explain.scores.outcomes import PARTS, scored_parts
from gbviz.explain.scores.staged import score_response
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import apply_link, raw_scores
from gbviz.model.row_weights import row_weights
from gbviz.text.numbers import fixed, score_text

type PartScores = dict[str, dict[Score, float]]  # for "train", and for "test" if any row counts


def model_scores(model: Ensemble, data: Dataset, tolerance: int) -> PartScores:
    scores = [each for each in scores_for(Purpose.of(model), tolerance).values() if each.is_listed]
    response = apply_link(model, raw_scores(model, data.X))
    parts = scored_parts(data, row_weights(data, model.settings))
    return {
        part: dict(zip(scores, score_response(scores, rows, response[rows.index]), strict=True))
        for part, rows in zip(PARTS, parts, strict=True)
        if rows is not None
    }


def score_report(found: PartScores) -> dict[str, dict[str, float]]:
    """For JSON, where the share within a percentage is called accuracy."""
    return {
        part: {"accuracy" if s.key == "within" else s.key: value for s, value in values.items()}
        for part, values in found.items()
    }


def score_lines(found: PartScores) -> list[list[str]]:
    """The cells of a table."""
    lines = [["", *found]]
    for score in found["train"]:
        name = score.name[0].upper() + score.name[1:].replace("²", "2")
        name = f"Accuracy {score.label.lower()}" if score.key == "within" else name
        values = (each[score] for each in found.values())
        lines.append(
            [name, *(fixed(v, 4) if score.is_share else score_text(score, v) for v in values)]
        )
    return lines
