"""Numbers that explain a model: stages, candidates, importances, dependence, SHAP."""
