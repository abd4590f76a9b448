import gbviz
from gbviz.explain.effects.shap_kernels import add_shap
from gbviz.model.predict import raw_scores
from gbviz.model.routing import add_trees, find_leaves
from gbviz.state.jobs.kernel_calls import share_demo, use_kernels
from gbviz.training.methods.rounds import _grow_plain_trees, _grow_trees
from gbviz.training.replay.cut_gains import _score_cuts
from tests.training.helpers import messy, trained


def test_it_compiles_the_very_kernels_that_real_models_use():
    share_demo()
    use_kernels()
    kernels = add_trees, find_leaves, add_shap, _grow_plain_trees, _grow_trees, _score_cuts
    assert all(kernel.signatures for kernel in kernels)
    data, X, y = messy(), [[0], [1]], [0.5, 1.5]
    raw_scores(trained(data), data.X)
    trained(messy(classes=3), method="extra_trees", n_estimators=2)
    gbviz.shap_values(gbviz.train(X, y), X)
    gbviz.split_candidates(gbviz.train(X, y), X, y)
    assert [len(kernel.signatures) for kernel in kernels] == [1] * len(kernels)
