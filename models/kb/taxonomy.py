"""The closed vocabulary of kinds, and the kind that a description or a name gives.

A linker compares kinds, so "steelmaker" and "retail chain" must both become "company".
"""

import functools
import re

# For each type and kind, the nouns that give it. `_` joins the words of one noun.
_NOUNS = {
    "PER": {
        "politician": """politician president minister premier senator governor representative
            mayor legislator lawmaker congressman congresswoman chancellor mp speaker candidate
            councillor statesman dictator party_secretary party_chief party_leader first_lady
            opposition_leader revolutionary taoiseach secretary_of_state lieutenant_governor
            foreign_secretary home_secretary leader_of assemblyman""",
        "official": """official secretary adviser advisor aide commissioner spokesman spokeswoman
            spokesperson administrator regulator chief_of_staff civil_servant central_banker
            director-general secretary-general bank_governor trade_representative police_chief""",
        "diplomat": "diplomat ambassador envoy negotiator",
        "judge": "judge justice jurist",
        "lawyer": """lawyer attorney prosecutor counsel barrister attorney_general solicitor_general
            solicitor""",
        "military officer": "general admiral commander soldier army_chief army_officer marshal",
        "royal": """king queen prince princess emperor empress monarch sultan emir duke duchess
            consort pharaoh tsar""",
        "religious leader": """pope bishop archbishop cardinal cleric priest rabbi imam pastor
            patriarch monk preacher missionary evangelist theologian""",
        "businessperson": """businessman businesswoman entrepreneur investor billionaire tycoon
            magnate financier banker industrialist executive fund_manager""",
        "journalist": """journalist anchor reporter correspondent columnist commentator presenter
            host broadcaster podcaster editor announcer""",
        "writer": "writer author novelist poet playwright screenwriter essayist",
        "actor": "actor actress comedian entertainer film_star",
        "singer": "singer singer-songwriter rapper pop_star",
        "musician": "musician composer guitarist pianist drummer bassist conductor songwriter dj",
        "filmmaker": "filmmaker film_director film_producer",
        "artist": "artist painter sculptor architect photographer cartoonist illustrator designer",
        "scholar": """scholar scientist economist physicist chemist historian philosopher professor
            mathematician academic researcher astronomer psychologist botanist biologist virologist
            epidemiologist microbiologist immunologist""",
        "activist": "activist campaigner dissident",
        "athlete": """athlete swimmer sprinter runner skater skier gymnast hurdler wrestler rower
            diver jockey curler snowboarder martial_artist vaulter jumper thrower weightlifter
            player footballer cricketer quarterback pitcher striker midfielder goalkeeper winger
            forward defender batsman batter bowler all-rounder receiver running_back golfer boxer
            cyclist racing_driver one_driver""",
        "coach": "coach football_manager",
    },
    "ORG": {
        "government": "government cabinet",
        "ministry": "ministry executive_department",
        "legislature": """legislature parliament senate lower_house upper_house national_assembly
            house_of_representatives chamber_of_deputies house_of_commons legislative_assembly
            house_of_assembly general_assembly""",
        "central bank": "central_bank reserve_bank monetary_authority",
        "supreme court": "supreme_court highest_court top_court supreme_federal_court",
        "court": "court tribunal",
        "government body": """agency regulator commission committee panel bureau authority office
            department administration watchdog intelligence_service""",
        "police": "police constabulary police_force police_department police_service",
        "armed forces": """military army navy armed_forces air_force land_force naval_force
            defence_force defence_forces defense_forces command regiment battalion squadron
            coast_guard marine_corps naval_branch fleet infantry_division airborne_division""",
        "armed group": """militia armed_group militant_group rebel_group jihadist_group cartel gang
            rebel_force rebel_army paramilitary armed_wing guerrilla_group islamist_movement""",
        "political party": "party",
        "international organization": "bloc united_nations_body un_agency united_nations_agency",
        "non-profit organization": """charity foundation think_tank trade_union labour_union
            labor_union rights_group advocacy_group lobby lobby_group campaign_group society
            association non-profit nonprofit""",
        "university": "university college polytechnic universidad universidade business_school",
        "school": "school",
        "company": """company maker firm retailer chain conglomerate developer manufacturer brand
            producer miner insurer operator utility studio start-up steelmaker carmaker automaker
            chipmaker drugmaker brokerage corporation inc ltd limited plc llc gmbh corp supplier
            builder designer platform marketplace publisher brewer brewery record_label records
            industries technologies pharmaceuticals holdings motors provider foundry contractor
            trader asset_manager exchange streaming_service social_network app business shipbuilder
            refiner supermarket owner insurance jeweller""",
        "bank": "bank lender",
        "airline": "airline airlines airways flag_carrier low-cost_carrier",
        "news outlet": """newspaper daily broadcaster magazine channel news_agency tabloid outlet
            news_site news_website television_network news_network radio_network weekly journal
            gazette herald tribune radio_station television_station news_service""",
        "band": "band girl_group pop_group rock_group orchestra duo",
        "sports team": "team club",
        "sports body": "league governing_body",
    },
    "LOC": {
        "country": "country",
        "territory": "territory",
        "first-level division": "",
        "district": "district county borough raion township parish arrondissement",
        "city": "city capital",
        "town": "town village suburb resort kibbutz",
        "region": "region continent peninsula desert valley plateau plain basin",
        "island": "island islands archipelago atoll isle reef shoal",
        "body of water": "sea ocean gulf bay strait lake reservoir canal channel waterway sound",
        "river": "river creek",
        "mountain": "mountain mountains volcano peak mountain_range",
        "airport": "airport airfield air_base air_force_base airbase",
        "stadium": "stadium arena ballpark cricket_ground",
        "building": """building skyscraper tower palace cathedral church temple mosque castle museum
            hospital hotel prison residence abbey monastery basilica theatre theater mall
            headquarters""",
        "park": "park",
    },
    "MISC": {
        "ship": """ship aircraft_carrier destroyer frigate submarine liner warship cruiser tanker
            icebreaker ferry""",
        "storm": "storm hurricane typhoon cyclone",
        "sports competition": """championship championships tournament cup olympics grand_prix
            competition league multi-sport_event race""",
        "event": """war battle attack attacks massacre protests election earthquake summit festival
            holiday revolution uprising conflict bombing bombings riots siege crisis referendum""",
        "law": "law act treaty pact agreement bill amendment accord accords",
        "work": """film series album novel song show book sitcom musical opera miniseries manga
            anime painting video_game""",
        "product": """software operating_system chatbot phone console airliner fighter missile
            rocket drone browser spacecraft aircraft vaccine drug""",
        "award": "award awards prize medal",
    },
}
_KIND_BY_NOUN = {
    entity_type: {
        noun.replace("_", " "): kind for kind, text in kinds.items() for noun in text.split()
    }
    for entity_type, kinds in _NOUNS.items()
}
# The first that fits holds, so "American football" comes before "football".
_TEAM_SPORTS = {
    "American football": r"american football (?!club)|\(american football|^american football$"
    r"|\bnfl\b|quarterback|wide receiver|running back|tight end|college football",
    "basketball": r"basketball|\bw?nba\b",
    "baseball": r"baseball|\bmlb\b|pitcher",
    "ice hockey": r"(?<!field )hockey|\bnhl\b",
    "cricket": r"cricket|batsman|all-rounder",
    "rugby": r"rugby|\br\.?l?f\.?c\b",
    "football": r"(?<!rules )(?<!gaelic )(?<!canadian )football|soccer|striker|midfielder"
    r"|\ba?\.?f\.?c\b|\b(?:fk|cf|c\.f)\b",
}
_OTHER_ATHLETES = {
    "table tennis player": "table tennis", "tennis player": "tennis", "golfer": "golf",
    "badminton player": "badminton", "boxer": "box(?:er|ing)", "cyclist": "cyclist",
    "racing driver": "driver|formula one",
}  # fmt: skip
_MINISTRIES = {
    "foreign ministry": r"foreign (?:ministry|affairs|office|relations)|external (?:affairs|relat)",
    "defence ministry": r"defen[cs]e\b",
    "finance ministry": r"finance|treasury",
    "interior ministry": r"interior ministry|ministry of (?:the )?interior|(?:home|internal) aff",
    "justice ministry": r"justice",
    "health ministry": r"health",
}
_OF_A_NATION = re.compile(r"\bnational\b.* team|cricket team of|^\w+(?: \w+)? cricket team\b")
_INTERNATIONAL = re.compile(
    r"^(?:un|united nations|eu|international|intergovernmental|world|regional)\b.*"
    r"\b(?:body|agency|organi[sz]ation|fund|programme|office|forum|alliance)\b"
    r"|\b(?:organi[sz]ation|alliance|union|group|forum|association) of .*\b(?:states|countries)\b"
)
_AFTER_SUBJECT = re.compile(
    r" (?:in|from|by|for|on|at|to|with|near|under|until|who|that|behind|based|serving|between) "
    r"|(?<= of) "
)
_HEADS_A_GOVERNMENT = re.compile(
    r"chief executive of (?:hong kong|macau)(?![\w ]*exchange)|(?:hong kong|macau)\S* chief exec"
    r"|(?:founder|chairman) of .*\b(?:party|republic|union)\b"
)
_NO_FIRM = re.compile(
    r"\b(?:science|dynasty|empire|state|islam|qaeda|movement|committee|commission|school|\w+ism"
    r"|\w+sis)\b"
)
_WORD = re.compile(r"[\w-]+")

KINDS = frozenset(
    [
        *(kind for kinds in _NOUNS.values() for kind in kinds),
        *(f"{sport.lower()} player" for sport in _TEAM_SPORTS),
        *(f"{sport.lower()} team" for sport in _TEAM_SPORTS if sport != "football"),
        *(f"national {sport} team" for sport in _TEAM_SPORTS if sport.islower()),
        *("football club", "football coach", *_OTHER_ATHLETES, *_MINISTRIES),
    ]
)


def kind_of(entity_type: str | None, description: str | None, name: str = "") -> str | None:
    """One of `KINDS`, by the description or else by the head of the name."""
    if entity_type not in _KIND_BY_NOUN:
        return None
    said, name = (description or "").lower(), name.lower()
    kind = _subject(entity_type, said)
    named = _subject(entity_type, name) if entity_type != "PER" and " " in name else None
    if entity_type == "PER":
        return _person_kind(kind, said)
    if entity_type == "ORG":
        # "Agency" and "body" in a description say less than "Ministry" or "Police" in the name.
        is_named_better = kind is None or (kind == "government body" and named != "company")
        return _body_kind((is_named_better and named) or kind, said, name)
    return kind or named


@functools.lru_cache(maxsize=1 << 16)
def _subject(entity_type: str, text: str) -> str | None:
    """The kind of the last noun before a preposition. A person's first role is the main one."""
    subject = _AFTER_SUBJECT.split(text, 1)[0]
    nouns = _KIND_BY_NOUN[entity_type]
    parts = re.split(",| and ", subject)
    for part in parts[::-1] if entity_type == "ORG" else parts:
        words = _WORD.findall(part.replace(".", ""))
        if words[-1:] == ["of"]:
            whole = _WORD.findall(text)
            phrases = (" ".join(whole[start : start + 3]) for start in range(len(words)))
            if kind := next(filter(None, map(nouns.get, phrases)), None):
                return kind
        for end in range(len(words), 0, -1):
            for start in range(max(end - 3, 0), end):
                if kind := nouns.get(" ".join(words[start:end])):
                    return kind
    return None


def _first_fit(patterns: dict[str, str], text: str) -> str | None:
    return next((name for name, pattern in patterns.items() if re.search(pattern, text)), None)


def _person_kind(kind: str | None, said: str) -> str | None:
    if kind in (None, "businessperson") and _HEADS_A_GOVERNMENT.search(said):
        return "politician"
    if kind is None and re.search(r"\b(?:founder|chairman) of\b", said):
        return None if _NO_FIRM.search(said) else "businessperson"
    if kind not in ("athlete", "coach", None):
        return kind
    sport = _first_fit(_TEAM_SPORTS, said)
    if kind == "coach" or (kind is None and "manager" in said):
        return "football coach" if sport == "football" else kind
    if sport and kind:
        return f"{sport.lower()} player"
    is_sporting = kind or "champion" in said
    return _first_fit(_OTHER_ATHLETES, said) or kind if is_sporting else None


def _body_kind(kind: str | None, said: str, name: str) -> str | None:
    if kind == "sports team":
        return _team_kind(f"{name} {said}")
    if kind == "ministry":
        return _first_fit(_MINISTRIES, said) or _first_fit(_MINISTRIES, name) or kind
    if kind == "sports body" and not said:
        return kind if _first_fit(_TEAM_SPORTS, name) else None
    if kind in (None, "government body", "non-profit organization") and _INTERNATIONAL.search(said):
        return "international organization"
    return kind


def _team_kind(text: str) -> str | None:
    sport = _first_fit(_TEAM_SPORTS, text)
    if sport is None:
        return "sports team" if re.search(r"sport|formula|racing|cycling|national", text) else None
    if _OF_A_NATION.search(text) and sport.islower():
        return f"national {sport} team"
    return "football club" if sport == "football" else f"{sport.lower()} team"
