"""Models from CatBoost.

`reader` converts one, and `schema` lists the parts that it knows. `features` describes its columns,
from the target `statistics` that it holds and the `levels` behind its hashes.
"""
