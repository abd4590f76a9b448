"""Drawing data, for every view: the canvas, plots, zoom, ticks, scales and colour keys."""
