"""TED: style words that a model understands otherwise than people do."""
