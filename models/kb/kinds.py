"""The nouns that say what a description's subject is, and the entity type of each."""

_NOUNS = {
    "PER": """
        academic activist actor actress admiral adviser advisor ambassador anchor anthropologist
        archaeologist archbishop archer architect aristocrat artist astronaut astronomer athlete
        attorney author aviator banker bassist billionaire biochemist biologist bishop bobsledder
        botanist boxer businessman businessperson businesswoman caliph canoeist captain cardinal
        cartoonist ceo chairman chancellor chef chemist choreographer cinematographer clergyman
        cleric coach colonel columnist comedian commander commentator composer conductor congressman
        congresswoman consort cricketer criminal critic curler cyclist dancer designer dictator
        diplomat director dissident drummer duchess duke economist editor educator emperor empress
        engineer entrepreneur executive explorer fencer fighter filmmaker financier footballer
        founder general geologist golfer governor grandmaster guitarist gymnast historian host
        hurdler illustrator industrialist inventor investor jockey journalist judge judoka jumper
        jurist justice killer king lawyer leader linguist magnate manager marshal mathematician
        mayor minister missionary monarch monk mountaineer murderer musician nobleman noblewoman
        novelist nun officer official painter pastor patriarch personality pharaoh philanthropist
        philosopher photographer physician physicist pianist pilot pitcher player playwright poet
        politician polymath pope premier presenter president priest prince princess producer
        professor prosecutor psychologist quarterback queen rabbi racer rapper referee regent
        reporter revolutionary rower ruler runner sailor saint saxophonist scholar scientist
        screenwriter sculptor secretary senator servant singer singer-songwriter skater skier
        sociologist soldier songwriter soprano spokesman spokesperson spokeswoman sportscaster
        sprinter statesman sultan surgeon swimmer tenor theologian thrower translator vaulter
        violinist weightlifter wife wrestler writer youtuber zoologist
    """,
    "ORG": """
        agency airline alliance association authority automaker band bank brewery business carmaker
        chain charity chipmaker club college commission committee company conglomerate cooperative
        corporation council court duo enterprise federation firm foundation institute institution
        insurer label league legislature magazine maker manufacturer ministry multinational museum
        newspaper nonprofit orchestra organisation organization parliament party provider regiment
        regulator retailer school steelmaker subsidiary supplier team union university
    """,
    "LOC": """
        airport archipelago arena barangay bay borough bridge building canal canton capital castle
        city commune community continent country county dam desert district empire glacier hamlet
        highway hill island islands kingdom lake locality mountain municipality neighborhood
        neighbourhood oblast palace parish park peak peninsula place port prefecture province region
        republic reservoir river road sea seat settlement skyscraper stadium state strait stream
        street suburb territory town township tributary valley village volcano
    """,
    "MISC": """
        aircraft airliner album app attack award battle book browser championship championships
        competition conflict currency cyclone destroyer earthquake election ep episode festival film
        frigate game helicopter holiday hurricane language manga massacre miniseries missile movie
        musical novel opera painting pandemic play referendum rocket season series ship single
        sitcom smartphone software song spacecraft submarine tournament treaty typhoon war
    """,
}
TYPE_BY_KIND = {noun: name for name, nouns in _NOUNS.items() for noun in nouns.split()}

# Two words that are one kind. Their type need not be that of the second word.
_PHRASES = {
    "PER": """
        baseball player, basketball player, chess player, football player, hockey player,
        rugby player, soccer player, tennis player, football coach, basketball coach,
        football manager, film director, film producer, record producer, racing driver,
        prime minister, civil servant, first lady, fashion model, television presenter,
        rally driver, car driver, martial artist
    """,
    "ORG": """
        football club, football team, soccer club, soccer team, baseball team, basketball team,
        hockey team, cricket team, political party, central bank, news agency, record label,
        trade union, think tank, stock exchange, air force, armed forces, police force,
        television network, television channel, television station, radio station, news website,
        asset manager, investment manager, fund manager, wealth manager, militant group,
        armed group, rock group, pop group, girl group, advocacy group, government department,
        executive department, boy group
    """,
    "LOC": "railway station, metro station, mountain range, national park, air base, power station",
    "MISC": """
        television series, tv series, video game, operating system, aircraft carrier,
        programming language, political ideology
    """,
}
TYPE_BY_KIND |= {
    " ".join(phrase.split()): name for name, text in _PHRASES.items() for phrase in text.split(",")
}

# Nouns for one who does something also name the companies and the tools that do it. The word before
# tells which, and so does a year of birth.
_DOERS = {
    ("producer", "ORG"): """
        aluminium aluminum beer beverage car cement chemical chemicals coal copper dairy diamond
        electricity energy fertilizer food gas gold lithium meat metal metals nickel oil paper
        petroleum pork potash poultry power pulp salmon seafood spirits steel sugar tea tobacco
        uranium whisky wine zinc
    """,
    ("designer", "ORG"): "chip semiconductor processor",
    ("host", "ORG"): "web file image",
    ("manager", "MISC"): """
        boot clipboard connection database dependency display download file information library
        login network package partition password photo reference session task window
    """,
    ("player", "MISC"): "audio blu-ray cassette cd dvd media mp3 multimedia music record video",
    (
        "editor",
        "MISC",
    ): "audio code graphics hex html image level source-code text vector xml",
    ("fighter", "MISC"): """
        aircraft all-weather biplane carrier-based day escort heavy interceptor jet light
        monoplane multi-role multirole naval night prototype single-engine single-seat stealth
        strike superiority supersonic tactical twin-engine two-seat
    """,
}
THING_TYPES = {
    f"{word} {noun}": name for (noun, name), words in _DOERS.items() for word in words.split()
}
