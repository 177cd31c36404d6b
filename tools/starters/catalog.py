from pathlib import Path

from hive.common.jsontext import JSONObject
from tools import samples
from tools.kinds.database.parameters import OWN_QUERY_SCHEMA
from tools.samples import shop
from tools.starters.starter import SAMPLE_DATABASE, SAMPLE_KEY, Starter

SERVICE = f"https://{samples.HOST}/v1"
MADE_UP = "The figures are made-up sample data."
REVENUE_QUERY = "SELECT product, sum(total) AS revenue FROM orders GROUP BY product ORDER BY revenue DESC"
SLACK_CHANNELS = ["general", "alerts"]


def _parameters(*required: str, **properties: JSONObject) -> JSONObject:
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def _javascript(file: str, **config: list[str]) -> JSONObject:
    code = (Path(__file__).with_name("code") / file).read_text(encoding="utf-8")
    return {"kind": "javascript", "config": {"code": code, **config}}


def _lookup(name: str, display_name: str, description: str, path: str) -> JSONObject:
    return {
        "name": name,
        "display_name": display_name,
        "description": f"{description} {MADE_UP}",
        "input_schema": SYMBOL,
        "kind": "http",
        "config": {
            "method": "GET",
            "url": f"{SERVICE}/{path}/{{{{symbol}}}}",
            "headers": {"Authorization": f"Bearer {{{{{SAMPLE_KEY}}}}}"},
        },
    }


SYMBOL = _parameters("symbol", symbol={"type": "string", "description": "A ticker.", "examples": ["ACME"]})

STOCK_PRICE = Starter(
    key="stock_price",
    title="Stock price",
    summary="An HTTP request with a path parameter and an API key.",
    definition=_lookup(
        "get_stock_price", "Stock Price Lookup", "Latest price, change and volume for one ticker.", "quote"
    ),
)
FINANCIALS = Starter(
    key="financials",
    title="Financials",
    summary="Part of the company analysis.",
    definition=_lookup(
        "get_financials", "Company Financials", "Yearly revenue and earnings for one ticker.", "financials"
    ),
)
RATINGS = Starter(
    key="ratings",
    title="Analyst ratings",
    summary="Part of the company analysis.",
    definition=_lookup(
        "get_analyst_ratings", "Analyst Ratings", "Buy, hold and sell ratings for one ticker.", "ratings"
    ),
)
WEATHER = Starter(
    key="weather",
    title="Weather",
    summary="JavaScript that fetches a reply and reshapes it.",
    definition={
        "name": "get_weather",
        "display_name": "Weather",
        "description": f"The weather now in one place. {MADE_UP}",
        "input_schema": _parameters(
            "location",
            location={"type": "string", "description": "A city.", "examples": ["Oslo"]},
            units={"type": "string", "enum": ["fahrenheit", "celsius"], "default": "fahrenheit"},
        ),
        **_javascript("weather.js"),
    },
)
DATABASE_QUERY = Starter(
    key="database_query",
    title="Database query",
    summary="The agent's own read-only SQL. Adds a sample database to Files.",
    definition={
        "name": "query_database",
        "display_name": "Database Query",
        "description": "\n".join(
            [
                f"Runs one SELECT on a shop's SQLite database. {MADE_UP}",
                *(f"{table}({columns})" for table, columns in shop.TABLES.items()),
            ]
        ),
        "input_schema": _parameters(
            "query",
            query=OWN_QUERY_SCHEMA["properties"]["query"] | {"examples": [REVENUE_QUERY]},
            limit=OWN_QUERY_SCHEMA["properties"]["limit"],
        ),
        "kind": "database",
        "config": {"file": SAMPLE_DATABASE},
    },
)
SLACK_MESSAGE = Starter(
    key="slack_message",
    title="Slack message",
    summary="Posts to a channel from a list. You supply a webhook URL for each.",
    definition={
        "name": "send_slack_message",
        "display_name": "Slack Message",
        "description": "Posts a plain-text message to one of the team's Slack channels.",
        "input_schema": _parameters(
            "channel",
            "message",
            channel={"type": "string", "enum": SLACK_CHANNELS, "examples": ["general"]},
            message={
                "type": "string",
                "description": "The text to post.",
                "minLength": 1,
                "maxLength": 4000,
                "examples": ["A test from Hive."],
            },
            priority={"type": "string", "enum": ["low", "normal", "high"], "default": "normal"},
        ),
        **_javascript(
            "slack_message.js", secrets=[f"SLACK_WEBHOOK_{name.upper()}" for name in SLACK_CHANNELS]
        ),
    },
    is_sample=False,
)
LIFETIME_VALUE = Starter(
    key="lifetime_value",
    title="Lifetime-value webhook",
    summary="Posts the arguments to your endpoint, and checks the reply.",
    definition={
        "name": "calculate_lifetime_value",
        "display_name": "Customer Lifetime Value",
        "description": f"What one customer is expected to spend over some years. {MADE_UP}",
        "input_schema": _parameters(
            "customer_id",
            customer_id={
                "type": "integer",
                "description": f"From 1 to {len(shop.CUSTOMERS)} in the sample.",
                "examples": [7],
            },
            years={"type": "integer", "minimum": 1, "maximum": 10, "default": 3},
        ),
        "output_schema": _parameters(
            "lifetime_value",
            customer_id={"type": "integer"},
            orders_a_year={"type": "integer"},
            lifetime_value={"type": "number"},
        ),
        "kind": "webhook",
        "config": {"url": f"{SERVICE}/lifetime-value"},
        "auth": {"type": "bearer", "token_secret": SAMPLE_KEY},
    },
)
ANALYSIS_PARTS = [STOCK_PRICE, FINANCIALS, RATINGS]
COMPANY_ANALYSIS = Starter(
    key="company_analysis",
    title="Company analysis",
    summary="A chain that calls three tools at once. Adds them to Tools.",
    definition={
        "name": "analyze_company",
        "display_name": "Company Analysis",
        "description": f"Price, revenue, valuation and the analysts' view of one company. {MADE_UP}",
        "input_schema": SYMBOL,
        **_javascript("company_analysis.js", calls=[part.definition["name"] for part in ANALYSIS_PARTS]),
    },
    callees=ANALYSIS_PARTS,
)
DATASET_PROCESSING = Starter(
    key="dataset_processing",
    title="Dataset processing",
    summary="A long job that streams its progress, page by page.",
    definition={
        "name": "process_dataset",
        "display_name": "Dataset Processing",
        "description": f"Reads every order and adds up the revenue by product or by month. {MADE_UP}",
        "input_schema": _parameters(
            group_by={"type": "string", "enum": ["product", "month"], "default": "product"}
        ),
        "timeout_seconds": 300,
        **_javascript("dataset_processing.js"),
    },
)

STARTERS = [
    STOCK_PRICE,
    WEATHER,
    DATABASE_QUERY,
    SLACK_MESSAGE,
    LIFETIME_VALUE,
    COMPANY_ANALYSIS,
    DATASET_PROCESSING,
]
