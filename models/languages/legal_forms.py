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


# Legal forms as registers write them. Spellings of one form stand together, the short one first.
_REGISTERED = """
    inc, incorporated; corp, corporation; co, company, & co, and company, & company, cos, companies;
    ltd, limited, private limited, pvt ltd, pte ltd, pty ltd, pty limited, proprietary limited;
    plc, public limited company; llc, limited liability company, l l c; lp, limited partnership,
    l p; llp, limited liability partnership; dac, designated activity company; ulc; pbc;
    na, national association, n a; ag, aktiengesellschaft;
    gmbh, gesellschaft mit beschrankter haftung, mbh; kg, kommanditgesellschaft; kgaa; ohg; ev; eg;
    se, societas europaea; sa, societe anonyme, sociedad anonima, sociedade anonima, s a,
    spolka akcyjna; sas, societe par actions simplifiee; sarl, sa rl, s a r l,
    societe a responsabilite limitee; sca; sicav; sl, sociedad limitada; slu; sau; sac;
    sab de cv, sa de cv, s de rl de cv, sapi de cv, sab, de cv; ltda, limitada, lda; cia; ca;
    spa, societa per azioni, s p a; srl, societa a responsabilita limitata; nv, naamloze
    vennootschap, n v; bv, besloten vennootschap, b v; bvba; ab, aktiebolag, aktiebolaget; publ;
    as, aksjeselskap, aktieselskab, a s, anonim sirketi, akciova spolecnost;
    asa, allmennaksjeselskap; aps, anpartsselskab; oy, osakeyhtio; oyj; ehf; hf; ou; uab; sia;
    sp z oo, sp z o o, spolka z ograniczona odpowiedzialnoscia; sro, spol s ro; doo; dd; kft; zrt;
    nyrt; ad; ead; ood; eood; ltd sti, limited sirketi; bhd, berhad, sdn bhd, sendirian berhad;
    tbk; persero; pcl, public company limited; kk, kabushiki kaisha; fze; fzco; fzc; fz llc; dmcc;
    wll; sal; saog; sae; psc; qpsc; bsc
"""
# These also stand before the name.
_LEADING = """
    pjsc, public joint stock company, pao, publichnoe aktsionernoe obshchestvo, пао,
    публичное акционерное общество; ojsc, open joint stock company, oao, оао,
    otkrytoe aktsionernoe obshchestvo, открытое акционерное общество;
    cjsc, closed joint stock company, zao, зао, zakrytoe aktsionernoe obshchestvo,
    закрытое акционерное общество; jsc, joint stock company, ao, ао, aktsionernoe obshchestvo,
    акционерное общество; llc, limited liability company, ooo, ооо, tov,
    obshchestvo s ogranichennoi otvetstvennostyu, obshchestvo s ogranichennoy otvetstvennostyu,
    общество с ограниченнои ответственностью; fsue, fgup, federal state unitary enterprise;
    pt, perseroan terbatas; ab, aktiebolaget; oy; uab; sia; kk, kabushiki kaisha; nv; as; sarl;
    koninklijke
"""


def _short_forms(table: str) -> dict[str, str]:
    rows = ([" ".join(form.split()) for form in row.split(",")] for row in table.split(";"))
    return {form: row[0] for row in rows for form in row}


FORMS_BEFORE = _short_forms(_LEADING)
FORMS_AFTER = _short_forms(_REGISTERED) | FORMS_BEFORE
