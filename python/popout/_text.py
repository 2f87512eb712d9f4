"""Escaping of user-supplied text for terminals and plots."""


def escape_unprintable(text: str) -> str:
    """Escape the line breaks, control codes and undecodable bytes that a file name may contain."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
