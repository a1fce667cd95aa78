"""Verifying a property of a distribution, with an untrusted prover."""
