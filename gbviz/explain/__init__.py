"""The numbers that views and the API show, without Qt. Sentences about them are in `text`.

`stages/` follows a model through training, `effects/` says what its features do, `splits/` scores
one node's candidates, and `audit/` looks for suspicious splits. The modules beside them are
experiments that resample or train again.
"""
