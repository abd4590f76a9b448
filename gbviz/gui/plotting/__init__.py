"""Drawing data, for every view: the canvas, plots, ticks, scales and colour keys."""
