"""Models from LightGBM. `reader` converts one, and `schema` lists the parts that it knows."""
