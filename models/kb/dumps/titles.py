"""Wikipedia titles."""

import re

from newslink.models.text.names import simplify

_OTHER_NAMESPACE = re.compile(
    r"(category|file|image|media|template|module|portal|help|draft|mediawiki|wikipedia|wp|user"
    r"|special|talk|\w+ talk|wikiproject|wikt|wiktionary"
    r"|分类|分類|文件|檔案|档案|图像|圖像|模板) ?:",
    re.IGNORECASE,
)
# "Index of Economic Freedom" and "Outline of a Theory of Practice" are names.
NAVIGATION_TITLE = (
    r"^(Lists? of |Glossary of |Index of .*\b(articles|topics)\b|Outline of ([^a]|a[^ n]|an[^ ]))"
    r"|^Main Page$|\((disambiguation|消歧义|消歧義)\)$|列表$"
)
"""Lists and other pages that only lead to articles. DuckDB reads it too, so it has no lookahead."""
_NAVIGATION_TITLE = re.compile(NAVIGATION_TITLE)
NAME_LIST_DESCRIPTION = (
    r"(?i)^(topics referred to by the same term|wiki[mp]edia disambiguation "
    r"|(index|list) of .*\b(same|similar)\b.* names?$"
    r"|((sur)?name list|surname|family name|(\w+ )?given name)$)"
)
"""The short descriptions of lists of namesakes, not all of which are marked as such."""
NAVIGATION_DESCRIPTION = rf"{NAME_LIST_DESCRIPTION}|^wiki[mp]edia list "


def title_key(title: str, lang: str) -> str:
    """The form under which MediaWiki finds a link's target, whichever Chinese script it is in."""
    title = " ".join(title.replace("_", " ").split())
    # A letter such as ß has no capital of its own, and its article is not that of SS.
    if len(capital := title[:1].upper()) == 1:
        title = capital + title[1:]
    return simplify(title) if lang == "zh" else title


def is_in_other_namespace(title: str) -> bool:
    return _OTHER_NAMESPACE.match(title) is not None


def names_no_entity(title: str) -> bool:
    return is_in_other_namespace(title) or _NAVIGATION_TITLE.search(title) is not None
