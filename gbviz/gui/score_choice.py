"""The drop-down by which any view changes the score that all of them show."""

from gbviz.explain.scores.catalog import Purpose, Score, scores_for
from gbviz.gui import theme
from gbviz.gui.plotting.text import text_width
from gbviz.gui.widgets.controls import Choice
from gbviz.state.session import Session

_TIP = "The score for the curves, Compare, tuning and permutation"


class ScoreChoice(Choice):
    def __init__(self, session: Session, quiet: bool = False) -> None:
        super().__init__("Score", {"rmse": "RMSE"}, _TIP)
        self._session, self._is_quiet = session, quiet
        self.setProperty("role", "quiet" * quiet)
        self.chosen.connect(lambda key: session.look(score=key))

    def follow(self, purpose: Purpose, default: Score) -> Score:
        """Offer what applies. Returns the user's choice if that does, or else the view's own."""
        focus = self._session.focus
        scores = scores_for(purpose, focus.tolerance)
        score = scores.get(focus.score or "", default)
        self.set_options({key: each.label for key, each in scores.items()})
        self.show_value(score.key)
        if self._is_quiet:  # without a frame, the arrow must stay beside the text
            self.setFixedWidth(round(text_width(score.label)) + theme.px(30))
        return score
