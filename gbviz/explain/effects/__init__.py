"""What features do to a model's predictions: importances, partial dependence, SHAP, slices.

These take one finished model. `staged/` has the forms that follow the timeline.
"""
