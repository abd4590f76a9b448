"""Models from scikit-learn. `reader` converts one, and `schema` lists the parts that it knows."""
