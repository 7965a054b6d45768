"""How well shared wording tells a corrected article from an unrelated one, on real news."""

import argparse
import itertools
import random

from benchmarks.public_data import add_data_option
from benchmarks.stories import edited, read_articles
from newslink.pipeline.store.identity import MOST_SHARED, shared_wording


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    pairs = unrelated = corrections = 0
    for path in sorted((parser.parse_args().data / "news").glob("*.jsonl.gz")):
        articles = read_articles(path, "test")
        random.Random(0).shuffle(articles)
        for one, other in itertools.pairwise(articles[:1000]):
            pairs += 1
            unrelated += shared_wording(one[1], other[1]) <= MOST_SHARED
            corrections += shared_wording(one[1], edited(one, other)[1]) > MOST_SHARED
    print(
        f"{pairs:,} pairs: {unrelated / pairs:.1%} of other articles count as unrelated, "
        f"and {corrections / pairs:.1%} of edited copies as related"
    )


if __name__ == "__main__":
    main()
