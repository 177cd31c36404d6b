def decode(data: bytes) -> str:
    """The text of a file as people save it: by its byte order mark, else UTF-8, else Windows-1252."""
    # It tries these in order. Libraries that guess from statistics misread short files, such as "£5".
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def without_fence(text: str) -> str:
    """What is copied from a chat or a README often comes inside Markdown's ``` lines."""
    if text.lstrip().startswith("```") and text.rstrip().endswith("\n```"):
        return text.strip().partition("\n")[2].removesuffix("```")
    return text
