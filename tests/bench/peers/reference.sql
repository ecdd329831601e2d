-- The reference job for DuckDB. Reads edge-*.log and owners.json in the working folder, and writes boards.tsv.
-- It undoes no escapes, which this workload does not have.
CREATE TABLE users AS SELECT e.key AS host, e.value ->> '$' AS customer FROM read_text('owners.json') t, json_each(t.content) e;

CREATE TABLE hits AS
SELECT host, split_part(split_part(request, ' ', 2), '?', 1) AS path, size, referer, agent
FROM read_csv('edge-*.log', auto_detect = false, header = false, delim = ' ', quote = '"', escape = '"', columns = {
  host: 'TEXT', client: 'TEXT', ident: 'TEXT', login: 'TEXT', clock: 'TEXT', zone: 'TEXT', request: 'TEXT',
  status: 'TEXT', size: 'BIGINT', referer: 'TEXT', agent: 'TEXT', seconds: 'TEXT', cache: 'TEXT'});

CREATE TABLE paths AS SELECT host, path, count(*) AS requests, sum(size)::BIGINT AS bytes FROM hits GROUP BY host, path;
CREATE TABLE spanning AS
SELECT 'top_referer' AS metric, host AS scope, referer AS key, count(*) AS amount FROM hits GROUP BY host, referer
UNION ALL SELECT 'top_ua', host, agent, count(*) FROM hits GROUP BY host, agent;
CREATE TABLE spanning_by_user AS
SELECT metric, customer AS scope, key, sum(amount)::BIGINT AS amount FROM spanning JOIN users ON host = scope
GROUP BY metric, customer, key;

-- min(x, n) keeps a heap for each group, which is much faster than a window function.
CREATE MACRO leaders(source) AS TABLE
SELECT metric, scope, pair.key AS key, -pair.negated AS amount FROM (
  SELECT metric, scope, unnest(min({negated: -amount, key: key}, 100)) AS pair FROM query_table(source) GROUP BY metric, scope);

CREATE VIEW urls AS
SELECT 'top_url_pv' AS metric, host AS scope, host || path AS key, requests AS amount FROM paths
UNION ALL SELECT 'top_url_traffic', host, host || path, bytes FROM paths WHERE bytes > 0;
CREATE TABLE url_leaders AS FROM leaders(urls);
CREATE VIEW of_users AS
FROM spanning_by_user UNION ALL SELECT metric, customer, key, amount FROM url_leaders JOIN users ON host = scope;
CREATE VIEW of_everyone AS
SELECT metric, '' AS scope, key, sum(amount)::BIGINT AS amount FROM spanning_by_user GROUP BY metric, key
UNION ALL SELECT metric, '', key, amount FROM url_leaders;

COPY (
  SELECT metric, level, scope, key, amount FROM (
    SELECT *, 'domain' AS level FROM url_leaders
    UNION ALL SELECT *, 'domain' FROM leaders(spanning)
    UNION ALL SELECT *, 'user' FROM leaders(of_users)
    UNION ALL SELECT *, 'global' FROM leaders(of_everyone))
) TO 'boards.tsv' (HEADER false, DELIMITER '\t', QUOTE '');
