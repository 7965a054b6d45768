"""Wikipedia titles."""

import re

from newslink.models.text.names import simplify

_OTHER_NAMESPACE = re.compile(
    r"(category|file|image|media|template|module|portal|help|draft|mediawiki|wikipedia|wp|user"
    r"|special|talk|\w+ talk|wikiproject|wikt|wiktionary"
    r"|分类|分類|文件|檔案|档案|图像|圖像|模板) ?:",
    re.IGNORECASE,
)
_NO_ENTITY = re.compile(
    r"^(Lists?|Index|Outline|Glossary) of |\((disambiguation|消歧义|消歧義)\)$|列表$"
)


def title_key(title: str, lang: str) -> str:
    """The form under which MediaWiki finds a link's target, whichever Chinese script it is in."""
    title = " ".join(title.replace("_", " ").split())
    title = title[:1].upper() + title[1:]
    return simplify(title) if lang == "zh" else title


def is_in_other_namespace(title: str) -> bool:
    return _OTHER_NAMESPACE.match(title) is not None


def names_no_entity(title: str) -> bool:
    return is_in_other_namespace(title) or _NO_ENTITY.search(title) is not None
