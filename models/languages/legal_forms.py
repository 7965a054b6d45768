"""The words that end a company's registered name, as name keys."""

import regex

LEGAL_FORMS = (
    "inc|incorporated|corp|corporation|co|company|& co|ltd|limited|plc|llc|lp|llp|"
    "ag|sa|se|nv|bv|ab|asa|oyj|spa|gmbh|pty|bhd|group|holding|holdings"
)
_ENDING = regex.compile(
    rf"(?:(?: (?:{LEGAL_FORMS}))+|(?<=\p{{Han}}{{2}})(?:集团|控股|股份|有限|责任|公司)+)$"
)


def without_legal_form(key: str) -> str:
    return str(_ENDING.sub("", key))
