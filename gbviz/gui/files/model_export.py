"""File › Export model: which stage, in which format, and then how to use the file."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gbviz.gui.files.prompts import ask, choose_format_to_write
from gbviz.gui.files.saving import Saving
from gbviz.io.exporters import MODEL_FORMATS
from gbviz.io.exporters.format import ExportedFile, MissingLinkError
from gbviz.model.data.target_transforms import TARGET_TRANSFORMS
from gbviz.state.files.exporting import export_summary, export_with_source
from gbviz.state.files.unsaved import ProjectStatus
from gbviz.state.run import Run
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_TITLE = "Export model"


class ModelExport:
    def __init__(self, window: MainWindow, work: ProjectStatus, saving: Saving) -> None:
        self._window, self._work, self._saving = window, work, saving

    def begin(self) -> None:
        """Asks first for the stage, if another than the last is on screen."""
        session = self._window.session
        run, shown = session.run, session.focus.stage
        if run is None or not (run.finished and session.is_current):
            raise GbvizError("The model is still being trained. Export it when that has finished.")
        if shown == (final := run.model.default_stage):
            self._ask_scale(run, final)
            return
        whole = "The whole model" if final == run.model.n_rounds else "The best round"
        answers = {
            f"{whole}: stage {final:,}": partial(self._ask_scale, run, final),
            f"As on screen: stage {shown:,}": partial(self._ask_scale, run, shown),
        }
        ask(self._window, _TITLE, "Which stage of the model do you want to export?", answers)

    def export_to(self, path: Path, run: Run, stage: int, raw: bool = False) -> None:
        destination = self._work.destination(path)

        def write(_: Progress) -> ExportedFile | MissingLinkError:
            try:
                return export_with_source(destination, run.model, run.document.source, stage, raw)
            except MissingLinkError as error:
                return error

        def done(result: ExportedFile | MissingLinkError) -> None:
            if isinstance(result, MissingLinkError):
                text = f"{result}\n\nThe file can predict the score itself, for you to convert."
                again = partial(self.export_to, path, run, stage, raw=True)
                ask(self._window, _TITLE, text, {"Export the raw score": again})
                return
            lines = export_summary(path, run.model, stage), *result.cautions, *result.notes
            self._window.controller.say("\n".join(lines), problem=bool(result.cautions))

        self._saving.write(path, write, done)

    def _ask_scale(self, run: Run, stage: int) -> None:
        """Whatever used the imported model expects the transformed target."""
        if run.model.target_transform is None:
            self._ask_path(run, stage, False)
            return
        name = run.model.target.name
        fitted = TARGET_TRANSFORMS[run.model.target_transform].pattern.format(name)
        text = f"The trees were fitted to {fitted}. What should the file predict?"
        answers = {
            answer.replace("&", "&&"): partial(self._ask_path, run, stage, answer == fitted)
            for answer in (name, fitted)
        }
        ask(self._window, _TITLE, text, answers)

    def _ask_path(self, run: Run, stage: int, raw: bool) -> None:
        kinds = {suffix: f"{each.library} model" for suffix, each in MODEL_FORMATS.items()}
        is_xgboost = run.model.origin is not None and run.model.origin.library == "XGBoost"
        proposed = self._saving.proposed(" exported" + (".json" if is_xgboost else ".txt"))
        title = f"Export the model at stage {stage:,}"
        export = partial(self.export_to, run=run, stage=stage, raw=raw)
        choose_format_to_write(self._window, title, proposed, kinds, export)
