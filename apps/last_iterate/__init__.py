"""A privacy heuristic for DP-SGD when only the final model is released."""
