"""The files that pass from `model` to `study` to `analysis`."""
