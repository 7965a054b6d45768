"""Whether a cue about 2,000 tokens from a name changes its link.

Each name has two meanings. An article opens with a cue to one of them, goes on with text that
names nobody, and ends on a sentence that would suit both. A pair counts if both links follow their
cues, which no choice by popularity can do. The sentences are model-written.
"""

import argparse

from newslink.models import Annotator

FILLER = (
    "It was not clear how long the matter would take to settle. Several people who were asked "
    "about it said that they had not yet made up their minds, and others did not reply. "
)
# The name; then, for each meaning, its title and its cue.
PAIRS = {
    "Georgia": {
        "Georgia (country)": "Protesters filled Tbilisi as Russia and Armenia watched.",
        "Georgia (U.S. state)": "Republicans in Atlanta and Savannah backed the governor.",
    },
    "Birmingham": {
        "Birmingham": "Councils in England, from Coventry to Wolverhampton, face cuts.",
        "Birmingham, Alabama": "Storms crossed Alabama, hitting Tuscaloosa and Montgomery.",
    },
    "Cambridge": {
        "Cambridge": "Trains from London were delayed across England and East Anglia.",
        "Cambridge, Massachusetts": "Snow closed schools in Boston and across Massachusetts.",
    },
    "Portland": {
        "Portland, Oregon": "Wildfire smoke covered Oregon from Eugene to Salem.",
        "Portland, Maine": "Lobster boats stayed in port across Maine, from Bangor to Augusta.",
    },
    "Perth": {
        "Perth": "A heatwave gripped Western Australia and closed schools in Fremantle.",
        "Perth, Scotland": "Floods in Scotland cut the roads to Dundee and Stirling.",
    },
    "Tripoli": {
        "Tripoli, Libya": "Militias in Libya moved west from Benghazi and Misrata.",
        "Tripoli, Lebanon": "Banks across Lebanon stayed shut, in Beirut and in Sidon.",
    },
    "Hyderabad": {
        "Hyderabad": "Voters in India went to the polls across Telangana.",
        "Hyderabad, Sindh": "Floods in Pakistan cut Karachi off from the rest of Sindh.",
    },
    "Newcastle": {
        "Newcastle upon Tyne": "Bus drivers in England struck in Sunderland and Gateshead.",
        "Newcastle, New South Wales": "Coal ports in Australia closed across New South Wales.",
    },
    "Kingston": {
        "Kingston, Jamaica": "A hurricane neared Jamaica, and hotels in Montego Bay emptied.",
        "Kingston, Ontario": "Ice storms in Canada cut power across Ontario, up to Ottawa.",
    },
    "Valencia": {
        "Valencia": "Trains in Spain stopped between Madrid and Alicante.",
        "Valencia, Venezuela": "Power failed in Venezuela, from Caracas to Carabobo.",
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=2_000, help="between the cue and the name")
    distance, annotator = parser.parse_args().tokens, Annotator.load(lang="en")
    filler_tokens = len(annotator.models.chunker("en").split(FILLER).chunks[0].ids) - 2
    filler = FILLER * -(-distance // filler_tokens)
    followed = 0
    for name, cues in PAIRS.items():
        ending = f"A meeting will be held in {name} next week."
        links = [annotator.annotate(f"{cue} {filler}{ending}")[-1] for cue in cues.values()]
        followed += [link.wikipedia for link in links] == list(cues)
        print(f"{name}: {' | '.join(str(link.wikipedia) for link in links)}")
    print(f"{followed} of {len(PAIRS)} names follow both of their cues")


if __name__ == "__main__":
    main()
