"""DUCI: estimating how much of a data set a model was trained on."""
