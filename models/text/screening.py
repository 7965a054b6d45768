"""Checks that a document can be annotated."""

from newslink.models.core.records import MAX_ARTICLE_CHARACTERS, Document, Reject
from newslink.models.languages import profiles
from newslink.models.text.language import language_of

# The title is read as the text's first paragraph. No name crosses a paragraph break.
TITLE_BREAK = "\n\n"


def whole_text(document: Document) -> str:
    return f"{document.title}{TITLE_BREAK}{document.text}" if document.title else document.text


def text_and_language(document: Document, forced_lang: str | None) -> tuple[str, str] | Reject:
    """The title and the text as one string, and the language whose models will read it."""
    length = len(document.title or "") + len(document.text)
    if length > MAX_ARTICLE_CHARACTERS:
        detail = f"the article has {length:,} characters; the limit is {MAX_ARTICLE_CHARACTERS:,}"
        return Reject.of(document, "too_long", detail)
    text = whole_text(document)
    try:
        text.encode()
    except UnicodeEncodeError as error:
        return Reject.of(document, "bad_encoding", f"the text is not Unicode: {error.reason}")
    lang = forced_lang or language_of(text, document.lang)
    if lang not in profiles():
        known = " and ".join(profiles())
        detail = f"the text is in {lang!r}, and there are models for {known} only"
        return Reject.of(document, "unsupported_language", detail)
    return text, lang
