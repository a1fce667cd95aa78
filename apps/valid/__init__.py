"""VALID: a certificate that a chatbot stays on its topic."""
