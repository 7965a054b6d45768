"""The span rules, in the order in which they apply.

They correct the shipped recognizers alone. A user's own may be meant to find "aspirin".
"""

from collections.abc import Callable

from newslink.models.spans import filters, generations, listings, repeats, splits, types
from newslink.models.spans.context import SpanContext, Spans

# Takes spans in the order of the text, and gives new ones in that order.
SpanRule = Callable[[SpanContext, Spans], Spans]

SPAN_RULES: list[SpanRule] = [
    listings.read_stock_listings,
    splits.split_address_levels,
    repeats.mark_repeats,
    filters.drop_names_in_urls,
    filters.drop_lower_case_names,
    splits.split_place_from_name,
    splits.split_known_neighbours,
    generations.take_generation,
    types.agree_on_types,
]


def apply_span_rules(context: SpanContext, spans: Spans) -> Spans:
    for rule in SPAN_RULES:
        spans = rule(context, spans)
    return spans
