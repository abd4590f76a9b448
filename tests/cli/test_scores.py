import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import gbviz
from tests.cli.test_train import printed


def test_weighted_deviance_leads_and_the_released_keys_stay(capsys, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"age": random.random(50), "w": random.integers(0, 4, 50)})
    table["claims"] = random.poisson(3 * table.age)
    table.to_csv(tmp_path / "a.csv", index=False)
    words = [tmp_path / "a.csv", "--target", "claims", "--weight", "w", "--loss", "poisson"]
    words += ["--test-share", 0, "--n-estimators", 5]
    model = gbviz.train(
        table[["age"]], table.claims, sample_weight=table.w, loss="poisson", n_estimators=5
    )
    expected = metrics.mean_poisson_deviance(
        table.claims, model.predict(table), sample_weight=table.w
    )
    report = json.loads(printed(capsys, *words, "--json"))
    assert list(report["train"]) == ["deviance", "rmse", "mae", "r2", "accuracy"]
    assert report["train"]["deviance"] == pytest.approx(expected)
    assert report["scores_weighted_by"] == "w"
    text = printed(capsys, *words)
    assert "\nPoisson deviance " in text and "Scores are weighted by w." in text


def test_an_undefined_score_is_null(capsys, tmp_path):
    table = pd.DataFrame({"size": np.arange(12) % 5, "kind": list("ab") * 6})
    table.to_csv(tmp_path / "a.csv", index=False)
    table[::2].to_csv(tmp_path / "b.csv", index=False)
    words = [tmp_path / "a.csv", "--test", tmp_path / "b.csv", "--target", "kind", "--json"]
    report = json.loads(printed(capsys, *words))
    assert report["test"]["auc"] is report["test"]["average_precision"] is None
    assert report["train"]["auc"] > 0 and report["scores_weighted_by"] is None
    assert "\nAverage precision is for b.\n" in printed(capsys, *words[:-1])
