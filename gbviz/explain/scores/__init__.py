"""How good predictions are. `catalog` lists the scores, and `outcomes` does their arithmetic."""
