"""Business news gives a company's listing after its name, and a ticker may spell another's."""

import bisect

import regex

from newslink.models.spans.context import SpanContext, Spans
from newslink.models.text.names import name_key
from newslink.models.text.windows import WordSpan

# "(NYSE: BA)", each of "(NYSE: BHP; ASX: BHP)", or a code such as "(AAPL.O)" or "(600030.SH)".
_LISTING = regex.compile(
    r"(?:[(（]|[;,] )(?:(?P<exchange>[A-Z][A-Za-z]{1,9}) ?[:：] ?[A-Z\d][A-Z\d.]{0,6}"
    r"|(?<=[(（])[A-Z\d]{2,6}\.[A-Z]{1,2})(?=[)）;,])"
)


def read_stock_listings(context: SpanContext, spans: Spans) -> Spans:
    """In "Boeing (NYSE: BA)" the exchange is a name, and the ticker is none."""
    listed: set[int] = set()
    exchanges = []
    for listing in _LISTING.finditer(context.text):
        if not listing["exchange"] or _is_exchange(context, listing["exchange"]):
            mark, end = (bisect.bisect_left(context.words.starts, at) for at in listing.span())
            listed.update(range(mark, end))
            if listing["exchange"]:
                exchanges.append(WordSpan(mark + 1, mark + 2, "ORG", 1.0))
    if not listed:
        return spans
    # A company's name that runs on into its listing ends before it.
    kept = [
        span._replace(end=min(listed.intersection(range(span.start, span.end)), default=span.end))
        for span in spans
        if span.start not in listed
    ]
    return sorted(kept + exchanges, key=lambda span: span.start)


def _is_exchange(context: SpanContext, name: str) -> bool:
    """A credit such as "(Photo: AFP)" has a listing's form too."""
    entity = context.known.likeliest(name_key(name))
    return entity is not None and "exchange" in f"{entity.name} {entity.description}".lower()
