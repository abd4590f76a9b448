"""Residual shrinkage: the band and the error over all stages, and the residuals at this one."""
