"""What the tabs and the dialog show of models as people build them."""

import re

import lightgbm
import numpy as np
import pandas as pd
import pytest

from gbviz.explain import stability
from gbviz.gui.views.splits.audit.table import COLUMNS
from gbviz.model.data.row_check import class_codes
from gbviz.state import pins
from gbviz.state.files.opening import open_file
from gbviz.text.numbers import ends_text
from gbviz.text.splits import split_entry, under_resampling
from gbviz.utils.errors import GbvizError
from tests.gui.driver import choose, click, settle, type_into
from tests.gui.files.file_driver import KEY, drop, shortcut
from tests.gui.imported_cases import write_cases


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_cases(made := tmp_path_factory.mktemp("cases"))
    return made


@pytest.fixture
def shown(open_window, folder):
    def opened(model, table):
        window = open_window(n_estimators=1)
        drop(window, folder / model, folder / f"{table}.csv")
        return window

    return opened


def view(window, name):
    found = window.view(name)
    settle(window)
    return found


def listed(window, features):
    return [window.session.run.model.features[at].name for at in features]


def test_the_column_behind_a_logged_offset_is_not_among_the_features(shown, tmp_path):
    window = shown("poisson.txt", "claims_train")
    assert window.panel.data.summary.text() == "400 training rows · 6 features"
    window.files.saving.save_to(tmp_path / "p.gbviz")
    settle(window)
    drop(window, tmp_path / "p.gbviz")
    assert "exposure" not in [each.feature.name for each in view(window, "candidates").curves]
    shap = view(window, "shap")
    for plot in (shap.by_feature, shap.swarm):
        assert {"exposure", "log(exposure)"} & {*listed(window, plot.features)} == {"log(exposure)"}
    window.files.model_export.export_to(tmp_path / "out.txt", window.session.run, 8)
    settle(window)
    assert "exposure" not in lightgbm.Booster(model_file=tmp_path / "out.txt").feature_name()


def test_the_parts_of_components_are_not_shown_as_having_no_effect(shown):
    window = shown("pca.skops", "shops_train")
    shap = view(window, "shap")
    for plot in (shap.by_feature, shap.swarm):
        assert {name[:2] for name in listed(window, plot.features)} == {"PC"}
    assert len(shap.by_feature.scores) == len(shap.by_feature.features) + 1
    assert shap.by_feature.scores[-1] == pytest.approx(shap.snapshot.followed.response[-1, 0])
    assert view(window, "dependence").first.currentText().startswith("PC")


def test_resampled_thresholds_read_as_the_nodes_do(shown):
    inspection = view(shown("sparse.skops", "shops_train"), "candidates").inspection
    curve = next(each for each in inspection.search.curves if each.feature.name == "rooms")
    split = curve.best_split
    won = stability.Stability(20, 20, np.ones(20), {curve.index: (split.threshold,)})
    text = under_resampling(inspection.search, curve, won)
    written = re.search(r"mostly at (\S+) ", text)[1]
    assert written == split_entry(split, inspection.search)
    assert float(written) == np.floor(split.threshold)


def test_catboosts_splits_tab_has_no_empty_gains_and_a_bound_on_resampling(shown, monkeypatch):
    monkeypatch.setattr(stability, "_MOST_IMPORTED_SEARCHES", 1)
    window = shown("catboost.cbm", "shops_train")
    assert view(window, "audit").table.isColumnHidden(list(COLUMNS).index("gain"))
    *_, last = stability.bootstrap(view(window, "candidates").inspection.search)
    assert last.done == 20


def test_the_runs_tell_imported_models_apart_and_claim_no_training_time(shown, folder):
    window = shown("logged.skops", "shops_test")
    pins.pin_current(window.session)
    drop(window, folder / "sparse.skops")
    table = view(window, "runs").table
    assert [table.model.index(line, 1).data() for line in range(2)] == [
        "8 trees, depth 3, learning rate 0.3, fitted to log(price), in a pipeline",
        "8 trees, depth 3, learning rate 0.3, in a pipeline",
    ]
    assert table.model.index(0, 5).data() == "–"
    assert table.view.isColumnHidden(5)


def test_a_mistyped_order_of_classes_stays_in_the_dialog_to_be_mended(shown):
    window = shown("five.txt", "grades_train")
    dialog = shortcut(window, KEY.Key_I)
    field = dialog.causes.typed_order
    assert field.text() == "c,a,d,b,e"
    assert field.width() > dialog.causes.width() * 0.75
    type_into(field, "c, a, d, e")
    assert field.isVisible()
    assert field.text() == "c, a, d, e"
    assert "name each class once" in dialog.problem.text()
    type_into(field, "c, a, d, e, b")
    assert not dialog.isVisible()
    assert window.session.run.display.class_names == tuple("cadeb")


def test_rows_cannot_be_accepted_before_they_have_a_target(shown):
    window = shown("swapped.txt", "churn_shifted")
    dialog = shortcut(window, KEY.Key_I)
    assert dialog.causes.accept.isVisible()
    choose(dialog.choices.target, "None")
    assert not dialog.causes.accept.isVisible()
    click(dialog.cancel_button)


def test_long_and_many_classes_are_cut_short_only_where_they_still_differ():
    tail = " segment of the loyalty programme"
    assert class_codes((f"Tin{tail}", "Gold")) == "Tin segment of the… = 0, Gold = 1"
    assert class_codes((f"{tail} 1", f"{tail} 2")) == f"{tail} 1 = 0, {tail} 2 = 1"
    assert class_codes(tuple("abcdefghij")).endswith("h = 7, and so on")


def test_the_ends_of_a_colour_key_are_written_alike():
    assert ends_text(34_900, 553_000, 3) == ("34,900", "553,000")


def test_an_empty_view_does_not_offer_the_last_models_features(shown, folder):
    window = shown("sparse.skops", "shops_train")
    dependence = view(window, "dependence")
    assert dependence.first.isVisible()
    window.files.start(open_file(folder / "five.txt"))
    assert view(window, "dependence").snapshot is None
    assert not dependence.first.isVisible()


@pytest.mark.parametrize("name", ["years_of_exposure_as_booked_" * 2, "W" * 40])
def test_a_long_name_does_not_widen_the_panel(open_window, folder, tmp_path, name):
    table = pd.read_csv(folder / "claims_train.csv").rename(columns={"exposure": name})
    table.to_csv(tmp_path / "rows.csv", index=False)
    window = open_window(n_estimators=1)
    drop(window, folder / "poisson.txt", tmp_path / "rows.csv")
    section = window.panel.row_check
    assert name in section.reason.text().replace("\u200b", "")
    assert section.width() < window.panel.width()


def test_the_notice_of_a_mismatch_goes_with_its_rows(shown):
    window = shown("swapped.txt", "churn_shifted")
    assert window.notice.isVisible()
    shortcut(window, KEY.Key_Z)
    assert not window.notice.isVisible()


def test_a_cause_that_overflows_is_refused_by_name(folder, tmp_path):
    table = pd.read_csv(folder / "claims_train.csv")
    table.assign(days=table.exposure * 3650).to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(GbvizError, match="too large to hold if 'days' was the offset"):
        open_file(folder / "poisson.txt", data=tmp_path / "rows.csv", offset="days")
    with pytest.raises(GbvizError, match=r"if the target was log\(price\)"):
        open_file(
            folder / "sparse.skops",
            data=folder / "shops_train.csv",
            target="price",
            target_transform="log",
        )
