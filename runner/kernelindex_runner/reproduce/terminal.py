"""Printing text that others wrote."""


def one_line(text: object, length: int = 300) -> str:
    """Nothing in it can move the cursor, change the colours, reverse the line or pass for a line of ours."""
    plain = " ".join("".join(each if each.isprintable() else " " for each in str(text)[: length + 1]).split())
    return plain if len(plain) <= length else f"{plain[: length - 1]}…"
