"""Queries that describe a database. Each gives a row for each table that the account can read."""

from hive.common.jsontext import JSONObject
from tools.kinds.database.statement import DIALECTS, catalog_of

MAX_CHARACTERS = 6000  # A model reads the description with every message.

TABLES_QUERIES = {
    DIALECTS["postgres"]: """
        SELECT c.oid::regclass::text AS name,
               string_agg(quote_ident(a.attname) || ' ' || format_type(a.atttypid, NULL),
                          ', ' ORDER BY a.attnum) AS fields
        FROM pg_class c
        JOIN pg_namespace n ON n.oid = c.relnamespace
        JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
        WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
          AND n.nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')
          AND has_column_privilege(c.oid, a.attnum, 'SELECT')
        GROUP BY c.oid ORDER BY pg_table_is_visible(c.oid) DESC, 1""",
    DIALECTS["mysql"]: """
        SELECT IF(DATABASE() IS NULL, CONCAT(table_schema, '.', table_name), table_name) AS name,
               GROUP_CONCAT(CONCAT(column_name, ' ', column_type)
                            ORDER BY ordinal_position SEPARATOR ', ') AS fields
        FROM information_schema.columns
        WHERE table_schema = COALESCE(DATABASE(), table_schema)
          AND table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')
        GROUP BY 1 ORDER BY 1""",
    DIALECTS["sqlite"]: """
        SELECT t.name, group_concat(trim(c.name || ' ' || lower(c.type)), ', ') AS fields
        FROM sqlite_master t JOIN pragma_table_info(t.name) c
        WHERE t.type IN ('table', 'view') AND t.name NOT GLOB 'sqlite_*'
        GROUP BY t.name ORDER BY t.name""",
}


def describe_tables(database: str, result: JSONObject) -> str:
    lines = [f"SQL dialect: {database}."]
    room, left_out = MAX_CHARACTERS, 0
    for row in result["rows"]:
        line = f"{row['name']}({row['fields']})"
        if len(line) <= room:
            lines.append(line)
            room -= len(line) + 1
        else:
            left_out += 1
    if left_out or result["truncated"]:
        catalog = next(catalog_of(dialect) for dialect, title in DIALECTS.items() if title == database)
        lines.append(f"There are more tables. Query {catalog} for them.")
    return "\n".join(lines)
