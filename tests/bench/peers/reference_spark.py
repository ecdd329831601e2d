"""The reference job for Spark SQL. Reads edge-*.log and owners.json here, and writes boards-spark/."""

import json
from pathlib import Path

from pyspark.sql import SparkSession

COLUMNS = "host client ident login clock zone request status size referer agent seconds cache".split()
LEADERS = """SELECT metric, '{0}' AS level, scope, key, amount FROM (
  SELECT *, row_number() OVER (PARTITION BY metric, scope ORDER BY amount DESC, key) AS place FROM ({1})
) WHERE place <= 100"""
TABLES = {
    "hits": """SELECT host, host || substring_index(split_part(request, ' ', 2), '?', 1) AS url,
        CAST(size AS BIGINT) AS size, referer, agent FROM lines""",
    "urls": "SELECT host, url, count(*) AS requests, sum(size) AS bytes FROM hits GROUP BY host, url",
    "url_leaders": LEADERS.format(
        "domain",
        """SELECT 'top_url_pv' AS metric, host AS scope, url AS key, requests AS amount FROM urls
        UNION ALL SELECT 'top_url_traffic', host, url, bytes FROM urls WHERE bytes > 0""",
    ),
    "spanning": """SELECT 'top_referer' AS metric, host AS scope, referer AS key, count(*) AS amount
        FROM hits GROUP BY host, referer
        UNION ALL SELECT 'top_ua', host, agent, count(*) FROM hits GROUP BY host, agent""",
}
SUMMED = """SELECT /*+ BROADCAST(users) */ metric, {0} AS scope, key, sum(amount) AS amount
    FROM (SELECT * FROM spanning UNION ALL SELECT metric, scope, key, amount FROM url_leaders)
    JOIN users ON host = scope GROUP BY 1, 2, 3"""

spark = SparkSession.builder.config("spark.sql.shuffle.partitions", "8").getOrCreate()
owners = json.loads(Path("owners.json").read_text())
spark.createDataFrame(list(owners.items()), ["host", "customer"]).createTempView("users")
spark.read.csv("edge-*.log", ", ".join(f"{name} STRING" for name in COLUMNS), sep=" ").createTempView("lines")
for name, query in TABLES.items():
    spark.sql(query).cache().createTempView(name)
boards = [
    "SELECT * FROM url_leaders",
    LEADERS.format("domain", "SELECT * FROM spanning"),
    LEADERS.format("user", SUMMED.format("customer")),
    LEADERS.format("global", SUMMED.format("''")),
]
spark.sql(" UNION ALL ".join(boards)).write.csv("boards-spark", "overwrite", sep="\t", emptyValue="")
