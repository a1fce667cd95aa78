"""RoSe: whether a model keeps an answer when someone suggests another."""
