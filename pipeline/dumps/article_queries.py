"""The statements of `ArticleDatabase`, in the order in which they run."""

from newslink.models.kb.dumps.wikipedia import MAX_LINK_CHARACTERS
from newslink.models.kb.entity_rows import MAX_DESCRIPTION_CHARACTERS
from newslink.models.kb.priors import PROMINENT
from newslink.pipeline.dumps.name_queries import QUALIFIED, REDIRECT

SCHEMA = r"""
SET enable_progress_bar = false;
CREATE MACRO as_text(bytes) AS try(decode(bytes));
CREATE MACRO as_title(bytes) AS replace(as_text(bytes), '_', ' ');
CREATE MACRO without_qualifier(title) AS CASE WHEN suffix(title, ')') OR suffix(title, '）')
    THEN coalesce(nullif(regexp_replace(title, '( \(|（)[^(（]*$', ''), ''), title) ELSE title END;
CREATE TABLE page (page BIGINT, title TEXT, is_redirect BOOLEAN);
CREATE TABLE page_props (page BIGINT, property TEXT, value TEXT);
CREATE TABLE redirect (page BIGINT, target TEXT);
CREATE TABLE langlinks (page BIGINT, languages BIGINT, chinese TEXT);
CREATE TABLE geo_tags (page BIGINT, latitude DOUBLE, longitude DOUBLE, country TEXT);
-- Tens of millions of titles take far less room as hashes.
CREATE TABLE visit (target UBIGINT, n BIGINT);
CREATE TABLE click (name TEXT, target UBIGINT, n BIGINT);
CREATE TABLE reading (gloss TEXT, type TEXT, facts BLOB);
CREATE TABLE earlier (
    id TEXT, name TEXT, type TEXT, is_described BOOLEAN, popularity DOUBLE, title TEXT, item TEXT,
    name_count DOUBLE, is_own BOOLEAN
);
CREATE TABLE output (
    id TEXT, name TEXT, type TEXT, description TEXT, popularity DOUBLE, wikipedia TEXT,
    wikidata TEXT, facts BLOB, latitude DOUBLE, longitude DOUBLE, country TEXT, names TEXT[],
    counts DOUBLE[], vouched TEXT[], is_earlier BOOLEAN
);
"""

KEPT_ROWS = {
    "page": """
        SELECT page_id, as_title(page_title), page_is_redirect FROM batch WHERE page_namespace = 0
    """,
    "page_props": """
        SELECT pp_page, as_text(pp_propname), as_text(pp_value) FROM batch
        WHERE pp_propname IN ('wikibase_item', 'wikibase-shortdesc', 'disambiguation')
            OR pp_propname = 'displaytitle' AND NOT contains(as_text(pp_value), '<')
    """,
    # A redirect to a section names something within the article, not its subject.
    "redirect": """
        SELECT rd_from, as_title(rd_title) FROM batch
        WHERE rd_namespace = 0 AND coalesce(rd_interwiki, '') = ''
            AND coalesce(rd_fragment, '') = ''
    """,
    "langlinks": """
        SELECT ll_from, count(*), max(as_title(ll_title)) FILTER (ll_lang = 'zh') FROM batch
        GROUP BY ll_from
    """,
    "geo_tags": """
        SELECT gt_page_id, round(gt_lat, 5), round(gt_lon, 5), upper(as_text(gt_country)) FROM batch
        WHERE gt_primary = 1 AND gt_globe = 'earth' AND abs(gt_lat) <= 90 AND abs(gt_lon) <= 180
    """,
}

# Pages that only lead to the bearers of a name.
SIGNPOSTS = """
CREATE TABLE IF NOT EXISTS signpost AS
SELECT title, without_qualifier(title) AS name FROM page SEMI JOIN (
    FROM page_props WHERE property = 'disambiguation'
        OR property = 'wikibase-shortdesc' AND regexp_matches(value, getvariable('name_list'))
) USING (page)
"""
CLICKS = """
INSERT INTO visit SELECT hash(as_title(curr)), n FROM batch WHERE n > 0;
INSERT INTO click SELECT name, hash(as_title(curr)), n FROM batch
JOIN signpost ON title = as_title(prev) WHERE type = 'link' AND n > 0;
"""

# Each statement has few joins, since those of one statement must share the memory.
DESCRIPTIONS = f"""
CREATE TABLE item AS SELECT page, upper(value) AS item FROM page_props SEMI JOIN page USING (page)
WHERE property = 'wikibase_item' AND regexp_full_match(value, '[Qq][0-9]+');
CREATE TABLE topic AS SELECT page, title FROM page
ANTI JOIN (FROM page_props WHERE property = 'disambiguation') USING (page)
WHERE NOT is_redirect AND title <> '' AND NOT regexp_matches(title, getvariable('list_title'));
CREATE TABLE described AS
SELECT page, title,
    CASE WHEN lower(value) NOT IN ('', 'none') THEN value[:{MAX_DESCRIPTION_CHARACTERS}] END
        AS description
FROM topic LEFT JOIN (FROM page_props WHERE property = 'wikibase-shortdesc') USING (page)
WHERE NOT regexp_matches(coalesce(value, ''), getvariable('list_description'));

-- Two pages may both claim an item for a while after a move.
CREATE TABLE article_item AS
SELECT item, min(page) AS page FROM item SEMI JOIN described USING (page) GROUP BY item;
CREATE TABLE untyped AS
SELECT *, without_qualifier(title) AS name,
    coalesce(description, nullif(rtrim(title[length(name) + 3:], ')'), '')) AS gloss
FROM described LEFT JOIN article_item USING (page);
CREATE TABLE gloss AS SELECT DISTINCT gloss FROM untyped WHERE gloss IS NOT NULL;
"""

# By now the table `reading` has what each gloss says.
ARTICLES = f"""
CREATE TABLE article AS
SELECT page, title, item, description, gloss,
    -- Titles are stored with a capital, which eBay's page asks not to be shown.
    CASE WHEN lower(value) = lower(title) THEN without_qualifier(value) ELSE name END AS name,
    type, facts,
    coalesce(item, CASE WHEN regexp_full_match(title, 'Q[0-9]+') THEN 'en:' || title END, title)
        AS own_id
FROM untyped LEFT JOIN reading USING (gloss)
LEFT JOIN (FROM page_props WHERE property = 'displaytitle') USING (page);

CREATE TABLE pointer AS SELECT title, target FROM page JOIN redirect USING (page) WHERE is_redirect;
CREATE TABLE leads_to AS
SELECT pointer.title, page FROM pointer JOIN article ON article.title = target;
-- A move leaves double redirects until a bot fixes them.
INSERT INTO leads_to
SELECT pointer.title, page FROM pointer JOIN leads_to ON leads_to.title = target;

CREATE TABLE alias AS
SELECT page, without_qualifier(title) AS text, text <> title AS is_qualified,
    {REDIRECT}::DOUBLE AS share FROM leads_to
WHERE length(title) <= {MAX_LINK_CHARACTERS}
    AND NOT regexp_matches(title, getvariable('list_title'));
INSERT INTO alias SELECT page, name, lower(name) <> lower(title), 1 FROM article;
INSERT INTO alias
SELECT page, without_qualifier(chinese) AS text, false, if(text = chinese, 1, {QUALIFIED})
FROM langlinks
WHERE chinese <> '' AND NOT contains(chinese, '#')
    AND NOT regexp_matches(chinese, getvariable('list_title'));
-- News calls "Paris, Texas" Paris.
INSERT INTO alias SELECT page, split_part(name, ', ', 1), true, 1 FROM article
WHERE type = 'LOC' AND contains(name, ', ');

CREATE TABLE position AS
SELECT page, unnest(min({{'latitude': latitude, 'longitude': longitude, 'country': country}}))
FROM geo_tags GROUP BY page;

-- An article may have moved since the month of the clickstream.
CREATE TABLE titled AS SELECT hash(title) AS title_hash, page
FROM (SELECT title, page FROM article UNION ALL FROM leads_to) WHERE EXISTS (FROM visit);
CREATE TABLE visited AS SELECT target, sum(n)::BIGINT AS n FROM visit GROUP BY target;
CREATE TABLE views AS
SELECT page, sum(n)::BIGINT AS views FROM visited JOIN titled ON title_hash = target GROUP BY page;

-- The clickstream leaves out what has under ten readers, so this also orders the least read.
CREATE TABLE prominence AS
SELECT page, (1 + coalesce(languages, 0)) * (1 + coalesce(redirects, 0)) + coalesce(views, 0)
    AS prominence
FROM article LEFT JOIN views USING (page)
LEFT JOIN (SELECT page, sum(languages)::INT AS languages FROM langlinks GROUP BY page) USING (page)
LEFT JOIN (SELECT page, count(*) AS redirects FROM leads_to GROUP BY page) USING (page);
"""

EARLIER_ENTITIES = """
-- The redirect may have an item of its own, as a subsidiary whose article was merged away has.
CREATE TABLE redirected AS
SELECT earlier.id, earlier.name, earlier.type, earlier.title,
    earlier.item AS earlier_item, item.item AS redirect_item
FROM earlier JOIN (FROM page WHERE is_redirect) USING (title) LEFT JOIN item USING (page);
CREATE TABLE followed AS FROM redirected JOIN leads_to USING (title);

CREATE TABLE claim AS SELECT id, page, 1 AS rank FROM earlier JOIN article USING (item);
INSERT INTO claim SELECT id, page, 2 FROM earlier JOIN article USING (title);
INSERT INTO claim SELECT id, page, 3 FROM followed JOIN article USING (page)
WHERE coalesce(coalesce(earlier_item, redirect_item) = article.item,
        coalesce(earlier_item, redirect_item) IS NULL)
    -- A person is not the band, or the crime, that their name now leads to.
    AND coalesce((followed.type = 'PER') = (article.type = 'PER'), true);
INSERT INTO claim SELECT id, page, 4 FROM earlier JOIN article ON own_id = id
WHERE earlier.item IS NULL AND earlier.title IS NULL;

-- Of the entities that lead to one article, the main one gets its aliases and prominence.
CREATE TABLE heir AS
SELECT *, row_number() OVER (PARTITION BY page ORDER BY rank, popularity DESC, id) = 1 AS is_main
FROM earlier JOIN (SELECT id, arg_min(page, rank) AS page, min(rank) AS rank FROM claim GROUP BY id)
    USING (id);

CREATE TABLE taken_id AS SELECT page FROM article SEMI JOIN earlier ON id = own_id;
"""

# As in any merge, popularity is put by rank on the scale of the source that has the most values.
COMMON_SCALE = """
CREATE TABLE ranked AS
SELECT of_earlier, value, count(*) / sum(count(*)) OVER (PARTITION BY of_earlier) AS share,
    sum(count(*)) OVER (PARTITION BY of_earlier ORDER BY value)
        / sum(count(*)) OVER (PARTITION BY of_earlier) AS share_up_to
FROM (
    SELECT true AS of_earlier, popularity AS value FROM earlier WHERE popularity IS NOT NULL
    UNION ALL SELECT false, prominence FROM prominence
) GROUP BY of_earlier, value;
CREATE TABLE scale AS
SELECT own.of_earlier, own.value, common.value AS scaled FROM ranked own ASOF JOIN (
    FROM ranked
    WHERE of_earlier = ((SELECT count(popularity) FROM earlier) > (SELECT count(*) FROM prominence))
) common ON own.share_up_to - own.share / 2 <= common.share_up_to;
"""

# Counts follow from popularity in a KB like `world`, so its scale stays: the nth article
# becomes as popular as its nth entity. Wikipedia's most translated articles are not the most
# newsworthy, so none passes an entity that the starter lists.
EARLIER_SCALE = f"""
CREATE TABLE ranked AS
SELECT of_earlier, value, count(*) AS ties,
    (sum(count(*)) OVER (PARTITION BY of_earlier ORDER BY value DESC) - count(*))::DOUBLE AS ahead
FROM (
    SELECT true AS of_earlier, popularity AS value FROM earlier WHERE popularity IS NOT NULL
    UNION ALL SELECT false, prominence FROM prominence
) GROUP BY of_earlier, value;
CREATE TABLE scale AS SELECT of_earlier, value, value AS scaled FROM ranked WHERE of_earlier;
INSERT INTO scale
SELECT false, own.value,
    least(common.value * least(1, (common.ahead + common.ties) / own.middle), {PROMINENT - 1})
FROM (SELECT value, ahead + ties / 2 AS middle FROM ranked WHERE NOT of_earlier) own
ASOF LEFT JOIN (FROM ranked WHERE of_earlier) common ON own.middle >= common.ahead;
"""

EARLIER_OUTPUT = """
CREATE TABLE rescaled AS
SELECT id, scaled AS earlier_popularity
FROM earlier JOIN scale ON of_earlier AND value = popularity;

INSERT INTO output BY NAME
SELECT id, heir.name, earlier_popularity AS popularity, article.title AS wikipedia,
    article.item AS wikidata, true AS is_earlier
FROM heir JOIN article USING (page) LEFT JOIN rescaled USING (id) WHERE NOT is_main;
INSERT INTO output BY NAME
SELECT id, earlier.name, earlier_popularity AS popularity,
    coalesce(item, redirect_item) AS wikidata, true AS is_earlier
FROM earlier ANTI JOIN heir USING (id) LEFT JOIN rescaled USING (id)
LEFT JOIN (FROM redirected ANTI JOIN article_item ON item = redirect_item) USING (id);
"""
