"""Models from CatBoost. `reader` converts one, and `schema` lists the parts that it knows."""
