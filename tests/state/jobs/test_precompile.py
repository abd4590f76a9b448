import gbviz
from gbviz.explain.effects.shap_kernels import add_shap
from gbviz.model.predict import raw_scores
from gbviz.model.routing import add_trees, find_leaves
from gbviz.state.jobs.precompile import use_kernels
from tests.training.helpers import messy, trained


def test_it_compiles_the_very_kernels_that_real_models_use():
    use_kernels()
    data = messy()
    raw_scores(trained(data), data.X)
    gbviz.shap_values(gbviz.train([[0], [1]], [0.5, 1.5]), [[0]])
    assert [len(kernel.signatures) for kernel in (add_trees, find_leaves, add_shap)] == [1, 1, 1]
