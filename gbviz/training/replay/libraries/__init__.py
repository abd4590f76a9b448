"""How XGBoost, LightGBM and HistGradientBoosting search for a split, so that it can be done again.

Their gains have terms that our trainer lacks, so `gain` states them once for all three. `bins`
finds the thresholds that a library could try, `categories` its groups, and `problem` joins them.
"""
