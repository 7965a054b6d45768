"""English."""

from newslink.models.languages import (
    Cues,
    LanguageProfile,
    NameForms,
    PresetModels,
    ShippedRecognizer,
)
from newslink.models.languages.en_roles import ROLE_FORMS
from newslink.models.languages.legal_forms import LEGAL_FORMS

# Each state, territory and province, with its postal code and its forms in news style.
_REGIONS = """
    Alabama AL Ala.; Alaska AK; Arizona AZ Ariz.; Arkansas AR Ark.; California CA Calif.;
    Colorado CO Colo.; Connecticut CT Conn.; Delaware DE Del.; Florida FL Fla.; Georgia GA Ga.;
    Hawaii HI; Idaho ID; Illinois IL Ill.; Indiana IN Ind.; Iowa IA; Kansas KS Kan. Kans.;
    Kentucky KY Ky.; Louisiana LA La.; Maine ME; Maryland MD Md.; Massachusetts MA Mass.;
    Michigan MI Mich.; Minnesota MN Minn.; Mississippi MS Miss.; Missouri MO Mo.; Montana MT Mont.;
    Nebraska NE Neb. Nebr.; Nevada NV Nev.; New_Hampshire NH N.H.; New_Jersey NJ N.J.;
    New_Mexico NM N.M.; New_York NY N.Y.; North_Carolina NC N.C.; North_Dakota ND N.D.; Ohio OH;
    Oklahoma OK Okla.; Oregon OR Ore.; Pennsylvania PA Pa.; Rhode_Island RI R.I.;
    South_Carolina SC S.C.; South_Dakota SD S.D.; Tennessee TN Tenn.; Texas TX Tex.; Utah UT;
    Vermont VT Vt.; Virginia VA Va.; Washington WA Wash.; West_Virginia WV W.Va.;
    Wisconsin WI Wis. Wisc.; Wyoming WY Wyo.; Puerto_Rico PR P.R.;
    Alberta AB Alta.; British_Columbia BC B.C.; Manitoba MB Man.; New_Brunswick NB N.B.;
    Nova_Scotia NS N.S.; Ontario ON Ont.; Quebec QC Que.; Saskatchewan SK Sask.;
    New_South_Wales NSW; Queensland QLD Qld.; Tasmania TAS Tas.; Victoria VIC Vic.
"""
# Work and stations in life that seldom make anyone famous.
_ROLES = """
    accountant apprentice baker barber barista bartender beautician bookkeeper bricklayer builder
    butcher caregiver carer caretaker carpenter cashier cleaner clerk commuter courier custodian
    customer decorator dentist dishwasher driver electrician farmer farmhand firefighter fisherman
    florist gardener grandfather grandmother grocer guard hairdresser handyman homemaker homeowner
    housekeeper housewife janitor joiner laborer labourer landscaper librarian lifeguard locksmith
    machinist mechanic midwife miner motorist nanny neighbor neighbour nurse paramedic passenger
    pensioner pharmacist plasterer plumber postman pupil rancher receptionist resident retiree
    roofer salesman saleswoman scaffolder schoolboy schoolgirl schoolteacher seamstress shopkeeper
    shopper student tailor teacher technician tenant tourist trucker vendor veterinarian villager
    volunteer waiter waitress welder worker
"""
_ROLE = rf"(?P<role>{'|'.join(_ROLES.split())})\b"
# A racing driver and a point guard may well be famous, and so may a former teacher.
_NOT_PRIVATE = r"(?:former|once|ex|racing|race|rally|[Ff]ormula|F1|NASCAR|point|shooting|star)\b"
_AGE = r" ?, (?:aged? )?\d{1,3} ?,"
_SMALL_NUMBER = "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_CHILD_AGE = rf"\b(?i:[1-9]|1[0-4]|{_SMALL_NUMBER})"
_SMALL_BUSINESS = "bakery|bar|caf[eé]|diner|farm|garage|pub|salon|shop|stall|store|takeaway"
# After a number, these words show a list of scores or counts, and no age.
_IN_TALLY = r"(?:and|or|but|while|with|to|against|are|were|have|followed|compared|ahead|up|down)\b"

_CUES = Cues(
    age=rf"{_AGE} (?!{_IN_TALLY})\p{{Ll}}",
    generation=r",? (?:[JS]n?r\b\.?|(?:II|III|IV)\b)",
    list_separator=r" ?,? (?:and|or) | ?, ",
    conjunctions=frozenset(["and"]),
    after_place=r" ?['’]s |-(?:based|backed|born|led) | \p{Ll}+ of (?:the )?| in ",
    owner_link=r"(?: ?['’]s?)? ",
    private_before=rf"(?:\b\d+-year-old|\b[Ll]ocal|\b[Rr]etired) (?:\p{{Ll}}+ )?{_ROLE},?"
    r"|\b(?:resident|villager|pensioner|retiree|shopper|commuter|homeowner|neighbou?r)"
    rf"|{_CHILD_AGE}[- ]year[- ]old,?",
    private_after=rf"(?:{_AGE}| ?,) (?:who is |who works as )?an? "
    rf"(?:(?!{_NOT_PRIVATE})[\w'’-]+ ){{0,4}}{_ROLE}(?![- ]turned| activist| leader)"
    rf"|{_AGE} (?:of|from) \p{{Lu}}"
    rf"| ?, (?:aged? )?{_CHILD_AGE} ?, (?!{_IN_TALLY})\p{{Ll}}"
    rf"|(?:{_AGE}| ?,) (?:who (?:runs|owns|manages|works (?:at|in|on))|(?:the )?owner of) an? "
    rf"(?:[\w'’-]+ ){{0,2}}(?:{_SMALL_BUSINESS})\b(?! chain)"
    rf"|(?:{_AGE}| ?,) an? (?:[\w-]+ ){{0,2}}"
    rf"(?:unemployed|jobless|homeless|(?:[mf][oa]ther|m[ou]m|dad)[- ]of[- ](?:{_SMALL_NUMBER}))\b",
    known_as=r"(?:,| ?\() ?(?:or|(?:\w+ )?known (?:locally )?as|known by its (?:\w+ )?"
    r"(?:acronym|initials),?) (?:the )?[\"“‘']?",
    female=r"\b(?:Mrs|Ms|Miss|Dame|Lady|[Ww]ife|[Dd]aughter|[Ss]ister|[Mm]other|[Ww]idow)[.,]?",
    male=r"\b(?:Mr|Sir|Lord|[Hh]usband|[Ss]on|[Bb]rother|[Ff]ather)[.,]?",
    titles={
        "President": "president",
        "Prime Minister": "prime minister",
        "Chancellor": "chancellor",
        "Senator": "senator",
        "Sen.": "senator",
        "Governor": "governor",
        "Gov.": "governor",
        "Mayor": "mayor",
        "Justice": "justice",
        "Pope": "pope",
        "King": "king",
        "Queen": "queen",
        "Crown Prince": "crown prince",
    },
    region_abbreviations={
        short: region.replace("_", " ")
        for region, *forms in map(str.split, _REGIONS.split(";"))
        for short in forms
    },
)

# Words that companies have in their full names, and that the press and Wikipedia often drop.
_TRADES = (
    "airways|airlines|motor|motors|technologies|technology|systems|communications|industries|"
    "international|enterprises|electronics|pharmaceuticals|platforms|energy|financial|software"
)
# A name of one of these bodies is generic if its other words are all among the next.
_BODIES = """
    administration agency army assembly authority bank board bureau cabinet chamber commission
    committee congress council court department directorate embassy force forces government guard
    hall hospital house institute legislature ministry museum navy office parliament party police
    presidency secretariat senate service services staff treasury
"""
_PORTFOLIOS = """
    affairs agriculture air and anti appeal appeals armed attorney attorneys aviation border
    central city civil coast commerce communications constitutional corrections corruption county
    culture customs defence defense deputies development disaster district economic economy
    education election elections electoral emergency energy environment examiners external federal
    finance fire fisheries for foreign general health high higher home housing human immigration
    industry information intelligence interior internal justice labor labour local management
    medical meteorological metropolitan minister ministers municipal national natural of oil
    planning president presidential presidents prime prosecutors protection provincial public
    regional representatives resources revenue rights safety science security sheriffs social
    sports state statistics superior supreme tax technology the tourism trade transport
    transportation water welfare works youth
"""
_BODY = "|".join(_BODIES.split())
_GENERIC_WORD = f"(?:{_BODY}|{'|'.join(_PORTFOLIOS.split())})"
_NAME_FORMS = NameForms(
    affixes=(
        r"^(?:the|anti|pro|non|ex|mr|mrs|ms|dr|sir|president|prime minister|senator|sen) ",
        rf" (?:{LEGAL_FORMS}|city|province|district|state|region|county)$",
        rf"(?: (?:{LEGAL_FORMS}))+$",
        rf"(?: (?:{_TRADES}))(?: (?:{LEGAL_FORMS}))*$",
        r"(?<=\w{3})s$",
        # News wires write Jürgen as Juergen, whereas a key just drops the dots.
        r"(?<=[^aeiouq][aou])e(?=[a-z]{2})",
    ),
    minor_words=frozenset(["of", "the", "and", "for", "de", "on", "in", "&"]),
    generations=frozenset(["jr", "jnr", "ii", "iii", "iv"]),
    generic_name=rf"(?=.*\b(?:{_BODY})\b){_GENERIC_WORD}(?: {_GENERIC_WORD})*",
    national_bodies=("{body} {country}", "{body} of {country}", "{country} {body}"),
)

PROFILE = LanguageProfile(
    code="en",
    synonyms=("eng", "english"),
    script=r"\p{Latin}+",
    markers=(" the ", " and ", " that ", " with ", " said", " from ", " you", " will ", " this "),
    is_default=True,
    capitalizes_names=True,
    cues=_CUES,
    name_forms=_NAME_FORMS,
    role_forms=ROLE_FORMS,
    recognizers={
        "fast": ShippedRecognizer("ner-en-fast"),
        "accurate": ShippedRecognizer("ner-en-accurate"),
    },
    presets={
        "fast": PresetModels("fast", "linker-en"),
        "accurate": PresetModels("accurate", "linker-en"),
    },
)
