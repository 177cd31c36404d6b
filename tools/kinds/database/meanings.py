"""What a query's tree says about its parameters. The parameter `:pN` in it is the Nth slot."""

from sqlglot import exp

ARITHMETIC = (exp.Mul, exp.Div)  # Not %, which in PostgreSQL also compares text.
NUMERIC = (*ARITHMETIC, exp.Count, exp.Sum, exp.Avg, exp.Round, exp.Abs, exp.Length)
COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In)


def slot_types(tree: exp.Expr, dialect: str) -> dict[str, str]:
    """A JSON type where text would not do, or "column" where the author seems to mean a column's name.

    SQLite holds any text to be greater than any number, so `count(*) >= '2'` is silently false.
    """
    sums = (exp.Add, exp.Sub) if dialect == "sqlite" else ()  # Elsewhere they also work on dates.
    aliases = {alias.alias: alias.this for alias in tree.find_all(exp.Alias)}

    def is_number(node: exp.Expr) -> bool:
        node = aliases.get(node.name, node) if isinstance(node, exp.Column) else node
        return isinstance(node.unnest(), (*NUMERIC, *sums))

    types = {}
    for slot in tree.find_all(exp.Placeholder):
        parent = slot.parent
        while isinstance(parent, exp.Paren):
            parent = parent.parent
        if isinstance(parent, exp.Ordered):
            types[slot.name] = "column"
        elif isinstance(parent, exp.Limit | exp.Offset | exp.Fetch):
            types[slot.name] = "integer"
        elif isinstance(parent, exp.Any | exp.All):
            types[slot.name] = "array"
        elif isinstance(parent, ARITHMETIC) or (
            isinstance(parent, COMPARISONS) and any(map(is_number, parent.iter_expressions()))
        ):
            types[slot.name] = "number"
    return types
