"""The statements that count what each name means, after those of `article_queries`.

A full count is the one that an article's own title gets. The statements give shares of it.
"""

from newslink.models.kb.priors import COUNT_PER_POPULARITY, PROMINENT

# Most redirects are misspellings and rare forms.
REDIRECT = 1 / 8
# Editors qualify a title because its name also means something else.
QUALIFIED = 1 / 4
_PRIMARY_LEAD = 2
_COMMON_NOUN_DISCOUNT = 16
# Below this share of a disambiguation page's readers, a link is more often a "see also".
_LEAST_SHARE = 0.01

NAMES = f"""
-- `world` has the named things that were known long ago, so an article that it lacks, whose
-- description gives no type and whose title has no second capital, is mostly about a common noun.
CREATE TABLE common_noun AS SELECT page FROM article ANTI JOIN heir USING (page)
WHERE getvariable('is_over_world') AND type IS NULL AND name[2:] = lower(name[2:]);

-- A listed entity has the names that news uses already, so a new one counts for less.
CREATE TABLE standing AS
SELECT page,
    greatest(scaled / if(common_noun.page IS NULL, 1, {_COMMON_NOUN_DISCOUNT}), earlier_popularity)
        AS popularity,
    least(coalesce(popularity, 0), if(getvariable('is_over_world'), {PROMINENT}, NULL))
        * {COUNT_PER_POPULARITY} AS full_count
FROM prominence JOIN (FROM scale WHERE NOT of_earlier) ON value = prominence
LEFT JOIN (SELECT page, earlier_popularity FROM heir JOIN rescaled USING (id) WHERE is_main)
    USING (page)
LEFT JOIN common_noun USING (page);

-- The primary topic is the article to which the bare name leads.
CREATE TABLE namesake AS SELECT DISTINCT page, text FROM alias WHERE is_qualified;
CREATE TABLE wanted AS SELECT text AS title FROM namesake UNION SELECT name FROM signpost;
CREATE TABLE primary_topic AS
SELECT title AS text, page, 1::DOUBLE AS share FROM article SEMI JOIN wanted USING (title);
INSERT INTO primary_topic
SELECT title, page, {REDIRECT} FROM leads_to SEMI JOIN wanted USING (title);

-- It leads the earlier KB's namesakes too, but for those that are listed as being in the news.
CREATE TABLE rival AS
SELECT text, max(name_count) AS count FROM namesake JOIN heir USING (page)
ANTI JOIN primary_topic USING (page, text)
WHERE is_main AND popularity < {PROMINENT} AND NOT is_own AND name = text GROUP BY text;
CREATE TABLE lead AS
SELECT text, page, greatest(full_count * share, {_PRIMARY_LEAD} * count) AS count
FROM primary_topic JOIN standing USING (page) LEFT JOIN rival USING (text);

CREATE TABLE choice AS
SELECT name AS text, page, sum(n)::DOUBLE AS n FROM click JOIN titled ON title_hash = target
GROUP BY ALL;
CREATE TABLE shares AS
SELECT *, n / sum(n) OVER (PARTITION BY text) AS share FROM choice JOIN standing USING (page);
-- Readers of the primary topic never see the disambiguation page.
CREATE TABLE traffic AS
SELECT text, coalesce(any_value(lead.count), sum(share * full_count)) AS mass,
    greatest(sum(n), {_PRIMARY_LEAD} * any_value(views), CASE WHEN any_value(lead.page) IS NOT NULL
        THEN {_PRIMARY_LEAD} * max(n) END) AS readers
FROM shares LEFT JOIN lead USING (text) LEFT JOIN views ON views.page = lead.page GROUP BY text;
CREATE TABLE sense AS
SELECT page, text, mass * n / readers AS count, true AS is_vouched
FROM shares JOIN traffic USING (text) ANTI JOIN lead USING (page, text)
WHERE share >= {_LEAST_SHARE} OR (page, text) IN (SELECT (page, text) FROM namesake);

INSERT INTO sense
SELECT namesake.page, text,
    least(full_count * {QUALIFIED}, lead.count * {QUALIFIED}, mass * {_LEAST_SHARE}),
    mass IS NOT NULL
FROM (FROM namesake ANTI JOIN sense USING (page, text) ANTI JOIN lead USING (page, text)) namesake
JOIN standing USING (page) LEFT JOIN lead USING (text) LEFT JOIN traffic USING (text);
INSERT INTO sense SELECT page, text, count, true FROM lead;
"""

SOME_ARTICLES = f"""
INSERT INTO output
WITH counted AS (
    SELECT page, text, share * full_count AS count, false AS is_vouched
    FROM (FROM alias WHERE page % $parts = $part AND NOT is_qualified) JOIN standing USING (page)
    UNION ALL FROM sense WHERE page % $parts = $part
), spellings AS (
    SELECT page, unnest(max({{'is_vouched': is_vouched, 'count': count, 'text': text}}))
    FROM counted GROUP BY page, lower(text)
), names AS (
    SELECT page, list_sort(list((text, count, is_vouched))) AS names FROM spellings GROUP BY page
), main AS (
    SELECT *, getvariable('is_over_world') AND popularity >= {PROMINENT} AS is_listed
    FROM heir WHERE is_main AND page % $parts = $part
)
SELECT
    coalesce(main.id, CASE WHEN taken_id.page IS NULL THEN own_id ELSE 'en:' || article.title END),
    -- An earlier entity keeps its name unless the article was renamed.
    CASE WHEN main.id IS NULL OR main.title <> article.title THEN article.name ELSE main.name END,
    coalesce(main.type, article.type) AS chosen_type,
    -- A listed entity keeps its description, which was written for news.
    CASE WHEN is_described AND is_listed THEN NULL
        WHEN is_described THEN description ELSE gloss END,
    standing.popularity,
    article.title,
    article.item,
    CASE WHEN article.type IS NULL OR article.type = chosen_type THEN facts END,
    latitude, longitude, country,
    [name[1] FOR name IN names], [name[2] FOR name IN names],
    CASE WHEN main.id IS NOT NULL THEN [name[1] FOR name IN names IF name[3]] END,
    main.id IS NOT NULL
FROM (FROM article WHERE page % $parts = $part) article
JOIN (FROM standing WHERE page % $parts = $part) standing USING (page)
LEFT JOIN main USING (page) LEFT JOIN taken_id USING (page) LEFT JOIN names USING (page)
LEFT JOIN (FROM position WHERE page % $parts = $part) USING (page)
"""
