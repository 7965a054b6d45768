"""Rules that redraw a recognizer's spans, by the rest of the article and by the KB's names."""
