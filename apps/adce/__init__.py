"""ADCE: whether answers follow a question's meaning or its wording."""
