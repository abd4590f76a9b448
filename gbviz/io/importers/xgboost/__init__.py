"""Models from XGBoost. `reader` converts one, and `schema` lists the parts that it knows."""
