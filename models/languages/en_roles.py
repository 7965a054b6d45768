"""Roles and credit lines in English."""

import itertools

from newslink.models.languages.roles import (
    NATIONALITY,
    ORGANIZATION,
    OTHER,
    PARTY,
    PERSON,
    PLACE,
    RoleForms,
)


def _any_of(words: str) -> str:
    """Also with a capital.

    Grouped by their first letters, hundreds of words are ruled out in a few steps.
    """
    branches = []
    for first, group in itertools.groupby(sorted(set(words.split())), lambda word: word[0]):
        rests = "|".join(sorted((word[1:] for word in group), key=len, reverse=True))
        branches.append(f"[{first}{first.upper()}](?:{rests})")
    return f"(?:{'|'.join(branches)})".replace(".", "[.]")


_LEGISLATORS = "Sen. Rep. senator representative congressman congresswoman"
_ELECTED = f"{_LEGISLATORS} Gov. governor mayor lawmaker assemblyman assemblywoman MP"
# A country or a town has these. "Texas nurse" or "French chef" only says where someone is from.
_OFFICES = f"""
    {_ELECTED} president minister premier chancellor PM secretary Sec. ambassador envoy leader
    king queen prince princess emperor emir sultan monarch dictator ruler speaker attorney
    prosecutor judge justice sheriff commissioner councilman councilwoman
    councillor councilor councilmember alderman supervisor treasurer comptroller chief diplomat
    spokesman spokeswoman spokesperson negotiator official lady legislator delegate coroner
     taoiseach regent consul
"""
_POSTS = """
    chair chairman chairwoman chairperson leader head chief president secretary treasurer
    spokesman spokeswoman spokesperson founder director official whip
"""
_JOBS = f"""
    {_OFFICES} {_POSTS} CEO CFO COO CTO CIO VP boss executive exec officer manager owner partner
    administrator superintendent principal provost dean rector trustee cofounder coordinator
    analyst economist strategist scientist researcher fellow scholar professor lecturer instructor
    teacher student historian engineer developer designer architect consultant specialist expert
    counsel lawyer solicitor adviser advisor aide staffer assistant associate employee worker
    member agent investigator inspector detective commander
    deputy Gen. Col. Maj. Lt. Sgt. Capt. Adm. general admiral colonel captain lieutenant sergeant
    pilot astronaut editor reporter correspondent journalist columnist writer
    contributor critic anchor host presenter commentator producer publisher photographer curator
    physician doctor surgeon nurse pastor bishop archbishop rabbi imam organizer lobbyist banker
    trader investor coach player quarterback receiver linebacker guard forward pitcher catcher
    outfielder striker midfielder defender winger goalkeeper goalie rookie driver frontman
    guitarist drummer bassist singer forecaster model defender intern veteran
"""
_NO_MODIFIERS = """
    a about after against also among an and another any are as at be beat because been before
    behind being between both built but by can could did do during each even every for found
    from gave had has have he held her hers him his hit how if in into is it its just kept later
    led left let like lost made many may met might must near no nor not now of off on once one only
    onto or other our out over own put said sat saw say sent set she should since so some still
    such take than that the their them then there these they this those though through to
    today told took toward two under until up upon us via was we were what when where whether
    which while who whom whose why will with within without won would yesterday you fellow
    cartel former ex late retired future potential likely possible incoming next fake fictional
    Monday Tuesday Wednesday Thursday Friday Saturday Sunday
"""
# Other words that end so are mostly verbs.
_NOUNS_IN_S = """
    affairs analytics arts business commonwealths communications customs economics emeritus ethics
    markets news operations physics politics press programs relations resources rights sales
    sciences securities services sports states studies systems campus
"""
_ADJECTIVES = """
    acting managing founding ranking visiting operating marketing supervising contributing starting
    outgoing engineering accounting planning housing banking reporting presiding applied fixed
    distinguished elected
"""

_START, _END = r"(?<![\w'’-])", r"(?![\w'’-])"
_MODIFIER = "(?&modifier)"
_FORMER = (
    r"(?P<former>(?:[Ff]ormer|[Ll]ate|[Rr]etired|[Oo]usted|[Oo]ne-?time|[Ff]ired) "
    r"|(?:[Ee]x|[Tt]hen)[- ])"
)
_RANK = r"(?:(?:senior|top|chief|acting|longtime|new|current|prominent|deputy) )"


def _role(nouns: str) -> str:
    """The noun is checked from its start, which is as quick where the pattern looks behind."""
    noun = rf"{_START}(?:(?:[Cc]o|[Vv]ice)-)?(?=(?:{nouns})(?!\w))\w+(?:(?<=\b[A-Z]\w\w)\.)?+"
    rest = r"(?:[- ][Gg]eneral|-in-[Cc]hief| of [Ss]taff| emerit(?:us|a))?"
    return rf"(?:{_MODIFIER} ){{0,4}}{noun}{rest}{_END}"


# A pattern holds only one copy of each that it uses, or compiling them would take seconds.
_DEFINITIONS = {
    "job": _role(_any_of(_JOBS) + r"|\p{Ll}{3,}(?:ologist|icist|iatrist|ician)"),
    "office": _role(_any_of(_OFFICES)),
    "post": _role(_any_of(_POSTS)),
    "modifier": rf"{_START}(?:(?={_any_of(_NOUNS_IN_S + _ADJECTIVES)}{_END})"
    rf"|(?!{_any_of(_NO_MODIFIERS)}{_END}|[Ee]x-|then-|\p{{Ll}}+(?:s|ed|ing|ly) ))"
    r"(?:\p{L}[\w&-]*|\p{Lu}\w+['’]s|(?:Lt|Maj|Brig)\.)",
}


def _defined(pattern: str) -> str:
    for name, definition in _DEFINITIONS.items():
        if f"(?&{name})" in pattern:
            pattern += f"(?(DEFINE)(?P<{name}>{definition}))"
    return pattern


_JOB, _POST = (f"(?:(?&{name}),? (?:and|&) )?(?&{name})" for name in ("job", "post"))
_OFFICE = "(?&office)"
_TOPIC = r"\p{L}[\w&-]*(?: (?!at |with |for |who |said )\p{L}[\w&-]*){0,4}?"
_OF_TOPIC = rf"(?: (?:of|for|in|on) (?!the |an? ){_TOPIC})?"
_OF_PORTFOLIO = r"(?: (?:of|for|to) (?:the )?(?:\p{Lu}\w+(?: and)?(?: \p{Lu}\w+)*|state"
_OF_PORTFOLIO += f"|[{ORGANIZATION}{PLACE}]))?"
_WHERE = f"[{PLACE}{NATIONALITY}]"
_POSSESSIVE = r"(?: ?['’]s?)"
_ACRONYM = rf"(?: \([{ORGANIZATION}{PARTY}]\))?"
# An entity, and the roles that one of its kind has.
_HELD = (
    (f"(?P<entity>{ORGANIZATION}){_ACRONYM}", _JOB),
    (f"(?P<entity>{PARTY}){_ACRONYM}(?: [Pp]arty)?(?! [Pp]resident| chair of)", _POST),
    (f"(?P<entity>{_WHERE})", _OFFICE + _OF_PORTFOLIO),
)
_AGE = r"(?:, \d\d)?"
_TAG = rf"(?: \([DRI][^()]{{0,12}}\)|, [DRI]-[\w.{PLACE}{ORGANIZATION}]+| of {PLACE})?"
_IS = (
    r"(?:(?:is|serves as|works as|has been|became|remains)(?: (?:also|now|currently))?"
    r"|(?P<former>was|(?:had |once |previously )?(?:served|worked) as|had been))"
)
_ARTICLE = r"(?:(?:[Aa]n?|[Tt]he) )?"
_APPOSITION = rf"{PERSON}{_TAG}{_AGE}(?:,| [–—]| \(|,? who {_IS}| {_IS}) ?"
# What may come first where a person is given two descriptions.
_ALSO = rf"(?:[^,.;:“”\"{PERSON}]{{3,90}}?,? and )"
_PLAIN_WORD = rf"{_MODIFIER}(?<!\p{{Lu}}\w*)"
_DESCRIBED = (
    rf"(?:the )?(?:(?:{_PLAIN_WORD}|(?:\w+|{_WHERE})-based|consulting|{_WHERE}{_POSSESSIVE}?) )"
    r"{0,4}"
)
_ENDS_PHRASE = (
    rf"(?![-\w]|{_POSSESSIVE}| [{ORGANIZATION}{PARTY}{OTHER}{PERSON}]| (?=\p{{Lu}}){_MODIFIER})"
)
_ENDS_PLACE = rf"{_ENDS_PHRASE}(?! {_MODIFIER})"
_LEADS = r"(?P<role>(?:co-)?(?:leads|heads|chairs|runs|owns|directs|founded|(?P<former>led|ran"
_LEADS += r"|headed|chaired|directed)))"
_LEGISLATOR = rf"{_START}{_FORMER}?(?:[{PARTY}{OTHER}{ORGANIZATION}{PLACE}] )?"
_LEGISLATOR += rf"(?P<role>(?:[Ss]tate )?{_any_of(_ELECTED)}) "
_MEMBER = f"[{PARTY}{OTHER}{ORGANIZATION}]"
_STATE = f"(?P<entity>[{PLACE}{ORGANIZATION}{OTHER}])"


def _after(start: str) -> list[str]:
    start += f"{_ARTICLE}{_FORMER}?{_RANK}?"
    return [
        rf"{start}(?P<role>{_JOB}{_OF_TOPIC}) (?:at|with|for|of|from|in|on) {_DESCRIBED}"
        rf"(?P<entity>{ORGANIZATION})(?![-\w]| {ORGANIZATION}| {_JOB})",
        rf"{start}(?P<role>{_POST}) (?:of|for) {_DESCRIBED}(?P<entity>{PARTY})",
        rf"{start}(?P<role>{_OFFICE}) of (?:the )?(?P<entity>{PLACE}){_ENDS_PLACE}",
        *(
            rf"{start}(?:{_WHERE}{_POSSESSIVE}? )?{entity}{_POSSESSIVE}? {_FORMER}?"
            rf"(?P<role>{role}){_ENDS_PHRASE}(?! said| told)"
            for entity, role in _HELD
        ),
    ]


_ROLES = (
    # "Sen. Ann Lee of Ohio", "Rep. Ann Lee (D-Ohio)", "Gov. Ann Lee, an Ohio Democrat".
    rf"(?<={_LEGISLATOR}){PERSON}(?:,? (?:of|from) (?P<entity>{PLACE}){_ENDS_PHRASE}"
    rf"|(?: \(|, )[DRI](?:[-–]|\.?, ){_STATE}|, {_ARTICLE}(?P<entity>{PLACE}) {_MEMBER}"
    rf"|, {_ARTICLE}{_MEMBER} (?:of|from) (?P<entity>{PLACE}))",
    # "Nvidia chief executive Jensen Huang", "Israel's first president, Chaim Weizmann".
    *(
        rf"(?<={_START}{_FORMER}?{_RANK}?(?:{_WHERE} )?{entity}"
        rf"(?:{_POSSESSIVE}? (?:{PARTY} )?{_FORMER}?(?P<role>{role})"
        rf"|(?:{_POSSESSIVE}|,? and its|, whose) {_FORMER}?(?P<role>{role}),) (?:Dr\.? )?)"
        rf"{PERSON}"
        for entity, role in _HELD
    ),
    # "Mary Barra, the chair of General Motors", "Jon Hill, a BMO strategist".
    *_after(_APPOSITION),
    *_after(_APPOSITION + _ALSO),
    # "Secretary of Defense Lloyd Austin", "the head of the IMF, Kristalina Georgieva,".
    rf"(?<={_START}{_FORMER}?(?P<role>{_POST}|{_OFFICE}) of (?:the )?"
    rf"(?P<entity>[{ORGANIZATION}{PARTY}{PLACE}])(?: |(?<=[Tt]he [^,.{PERSON}]{{3,60}}), ))"
    rf"(?:(?<!, ){PERSON}|{PERSON}(?=[,.]))",
    # "analyst Josh Freed of Third Way".
    rf"(?<={_START}{_FORMER}?(?<!\w )?(?P<role>{_JOB})(?<!{_any_of(_ELECTED)}) ){PERSON}"
    rf" (?:of|at|from|with) {_DESCRIBED}(?P<entity>{ORGANIZATION}){_ENDS_PHRASE}",
    rf"{PERSON}{_TAG}(?:, (?:an? [^,.]{{3,40}} )?who)? {_LEADS} {_DESCRIBED}"
    rf"(?P<entity>{ORGANIZATION}){_ENDS_PLACE}",
)

_AND = r"(?:,? (?:and|AND|&) |, )"
_OTHERS_BEFORE = rf"(?:(?:{ORGANIZATION}{_POSSESSIVE} )?[{PERSON}{ORGANIZATION}{PLACE}]"
_OTHERS_BEFORE += rf"(?: in {PLACE})?{_AND}){{0,20}}"
_OTHERS_AFTER = rf"(?: in {PLACE})?(?:{_AND}(?:{ORGANIZATION}{_POSSESSIVE} )?"
_OTHERS_AFTER += rf"[{PERSON}{ORGANIZATION}{PLACE}](?: in {PLACE})?){{0,20}}"
_LINE = r"(?:^|[\n|(\[•])[ \t]*"
_WORK = _any_of("reporting editing writing photo photos photograph photography illustration video")
_PIECE = _any_of("story analysis written edited produced reported opinion words compiled")
_CREDIT = "|".join(
    [
        rf"(?<=(?:{_LINE}(?:{_PIECE} by|By|BY|by)|{_START}{_WORK}(?: by|:)|Credit:|Author:):? "
        rf"{_OTHERS_BEFORE}){PERSON}(?!{_POSSESSIVE})",
        rf"{PERSON}{_OTHERS_AFTER},? (?:also )?(?:contributed (?:to (?:this|the report)|reporting"
        r"|from|research)|contributed\.|reported from|can be reached)",
        rf"{PERSON} ?/ ?(?:[{ORGANIZATION}{OTHER}]|Getty|AP|AFP|Reuters)",
        rf"(?<=(?:{ORGANIZATION}|Photo|REUTERS) ?/ ?){PERSON}",
        rf"(?<=(?:Follow|Contact|Reach|Write to|Email) (?:\w+ ){{0,2}}){PERSON} (?:on|at)[ :]",
        rf"(?<={_LINE}){PERSON}(?: \(@\w+\))? is an? [^.\n]{{0,40}}?"
        r"(?:reporter|correspondent|writer|columnist|editor|contributor) (?:for|at|with|based|cov)",
    ]
)

ROLE_FORMS = RoleForms(roles=tuple(map(_defined, _ROLES)), credit=_CREDIT)
