"""Hive and its peers, each serving get_stock_price over MCP from one service."""

import glob
import os
import secrets
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import requests

from tests.benchmarks.load import Call, load
from tests.support import ROOT, eventually, free_port
from tests.support.server import Server, is_running

STOCK_API_KEY = "benchmark-stock-key"
SYMBOL = {"type": "object", "properties": {"symbol": {"type": "string"}}, "required": ["symbol"]}


def stock_tool(upstream, name="get_stock_price", path="/v1/quote"):
    config = {
        "method": "GET",
        "url": f"{upstream}{path}/{{{{symbol}}}}",
        "headers": {"Authorization": "Bearer {{STOCK_API_KEY}}"},
    }
    return {
        "name": name,
        "description": "Get a stock price",
        "kind": "http",
        "input_schema": SYMBOL,
        "config": config,
    }


class Contender:
    tool = "get_stock_price"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def call(self, symbol="AAPL"):
        return Call.mcp(self.mcp_url, self.token, self.tool, {"symbol": symbol}, b"187.44")

    def seconds_to_restart(self):
        def answers():
            with suppress(OSError):
                return load(self.call(), seconds=0).latencies

        self.stop()
        started = time.perf_counter()
        self.launch()
        eventually(answers, 180)
        return time.perf_counter() - started


class Hive(Contender):
    name = "Hive"

    def __init__(self, folder, upstream, **env):
        self.server = Server(folder / "hive", HIVE_PRIVATE_HOSTS="127.0.0.1", **env).start()
        self.api = self.server.create_user()
        self.pages = self.server.sign_in()
        self.api.ok("PUT", "/secrets/STOCK_API_KEY", {"value": STOCK_API_KEY})
        self.api.add_tool(**stock_tool(upstream))
        self.agent = self.api.add_agent([self.tool])
        self.mcp_url, self.token = f"{self.server.url}/mcp", self.agent.key
        self.launch, self.stop, self.processes = self.server.launch, self.server.stop, self.server.processes

    def successes_recorded(self):
        count, cursor = 0, None
        while True:
            page = self.api.ok(
                "GET", "/executions", params={"status": "success", "limit": 1000, "cursor": cursor}
            )
            count, cursor = count + len(page["items"]), page["next"]
            if not cursor:
                return count


class Peer(Contender):
    def __init__(self, folder, packages):
        self.folder, self.port = folder / self.name, free_port()
        self.folder.mkdir()
        self.url = f"http://127.0.0.1:{self.port}"
        self.bin = self._install(packages)
        self.env = dict(os.environ, TMPDIR=str(self.folder), STOCK_API_KEY=STOCK_API_KEY)

    def _install(self, packages):
        environment = ROOT / ".venv" / "peers" / self.name
        if not (environment / "ready").exists():
            print(f"Installing {self.name}, once.", flush=True)
            subprocess.run([peer_python(), "-m", "venv", "--clear", environment], check=True)
            subprocess.run([environment / "bin/pip", "install", "-q", "uv"], check=True)
            subprocess.run(
                [
                    environment / "bin/uv",
                    "pip",
                    "install",
                    "-q",
                    "--compile-bytecode",
                    "-p",
                    environment,
                    *packages,
                ],
                check=True,
            )
            (environment / "ready").touch()
        return environment / "bin"

    def module(self, *arguments):
        command = [self.bin / "python", "-m", *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=self.env, check=True, capture_output=True, text=True
        ).stdout

    def launch(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=self.env, stdout=log, stderr=log, start_new_session=True
            )

    def start(self):
        def is_up():
            with suppress(requests.RequestException):
                return requests.get(f"{self.url}/health", timeout=5).ok

        self.launch()
        eventually(is_up, 180)

    def processes(self):
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def stop(self):
        started = self.processes()
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        eventually(lambda: not any(map(is_running, started)))


def peer_python():
    """ContextForge needs Python 3.12 or 3.13."""
    managed = sorted(glob.glob(os.path.expanduser("~/.pyenv/versions/3.1[23].*/bin/python")))
    return next(
        filter(
            None, [os.environ.get("PEER_PYTHON"), *managed, *map(shutil.which, ["python3.12", "python3.13"])]
        ),
        None,
    )


class ContextForge(Peer):
    """Version 1.1.0 on SQLite, with two workers, its caches on and its optional features off, as its tuning guide says."""

    name, tool = "ContextForge", "get-stock-price"
    OFF = (
        "MCPGATEWAY_UI MCPGATEWAY_ADMIN_API MCPGATEWAY_A2A MCPGATEWAY_CATALOG MCPGATEWAY_PERFORMANCE_NET_CONNECTIONS "
        "MCPGATEWAY_TOOL_CANCELLATION MCPGATEWAY_ELICITATION LLMCHAT PLUGINS OBSERVABILITY AUDIT_TRAIL SECURITY_LOGGING "
        "STRUCTURED_LOGGING_DATABASE CORRELATION_ID COMPRESSION TOKEN_USAGE_LOGGING PERFORMANCE_TRACKING "
        "METRICS_AGGREGATION DCR OAUTH_DISCOVERY RATE_LIMITING RATE_LIMITING_REDIS"
    )
    ON = "JSON_RESPONSE AUTH_CACHE REGISTRY_CACHE TOOL_LOOKUP_CACHE DB_METRICS_RECORDING METRICS_BUFFER"
    SETTINGS = (
        "HOST=127.0.0.1 ENVIRONMENT=production CACHE_TYPE=memory REDIS_URL= SSRF_ALLOW_LOCALHOST=true LOG_LEVEL=ERROR "
        "DISABLE_ACCESS_LOG=true USE_STATEFUL_SESSIONS=false AUTH_CACHE_BATCH_QUERIES=true AUTH_CACHE_USER_TTL=300 "
        "AUTH_CACHE_TEAM_TTL=300 AUTH_CACHE_ROLE_TTL=300 AUTH_CACHE_REVOCATION_TTL=120 TOOL_LOOKUP_CACHE_TTL_SECONDS=300 "
        "ENABLE_METRICS=false MCPGATEWAY_CATALOG_AUTO_HEALTH_CHECK=false"
    )

    def __init__(self, folder, upstream):
        super().__init__(folder, ["mcp-contextforge-gateway==1.1.0"])
        self.module("mcpgateway.scripts.init_secrets", "--force")
        generated = [
            line for line in (self.folder / ".env.secrets").read_text().splitlines() if line[:1].isalpha()
        ]
        self.env |= dict(pair.split("=", 1) for pair in [*generated, *self.SETTINGS.split()])
        self.env |= {
            f"{name}_ENABLED": value
            for names, value in [(self.OFF, "false"), (self.ON, "true")]
            for name in names.split()
        }
        # It builds an HTTP client for each call. A folder of certificates loads lazily, which is to its advantage.
        self.env.pop("SSL_CERT_FILE", None)
        self.env |= {
            "SSL_CERT_DIR": "/etc/ssl/certs",
            "DATABASE_URL": f"sqlite:///{self.folder}/mcp.db",
            "PORT": str(self.port),
        }
        self.module("mcpgateway.bootstrap_db")
        options = "-k uvicorn.workers.UvicornWorker -w 2 --preload --keep-alive 75 --timeout 600 --no-control-socket"
        self.command = [
            self.bin / "gunicorn",
            "mcpgateway.main:app",
            "-b",
            f"127.0.0.1:{self.port}",
            *options.split(),
        ]
        self.start()
        user = ["--username", "admin@example.com", "--exp", "10080", f"--secret={self.env['JWT_SECRET_KEY']}"]
        self.token = self.module("mcpgateway.utils.create_jwt_token", *user).split()[-1]
        tool = {
            "name": "get_stock_price",
            "description": "Get a stock price",
            "integration_type": "REST",
            "request_type": "GET",
            "url": f"{upstream}/v1/quote/{{symbol}}",
            "auth_type": "bearer",
            "auth_token": STOCK_API_KEY,
            "input_schema": SYMBOL,
        }
        server = {"name": "analyst", "associated_tools": [self._create("tools", {"tool": tool})]}
        self.mcp_url = f"{self.url}/servers/{self._create('servers', {'server': server})}/mcp"

    def _create(self, path, body):
        return requests.post(
            f"{self.url}/v1/{path}", json=body, headers={"Authorization": f"Bearer {self.token}"}
        ).json()["id"]


class FastMCP(Peer):
    name = "FastMCP"

    def __init__(self, folder, upstream):
        super().__init__(folder, ["fastmcp==4.2.12", "uvloop", "httptools"])
        self.token, self.mcp_url = secrets.token_hex(24), f"{self.url}/mcp"
        self.env |= {"TOKEN": self.token, "UPSTREAM": upstream, "FASTMCP_HOME": str(self.folder)}
        self.env |= {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_LOG_LEVEL": "ERROR"}
        shutil.copy(Path(__file__).with_name("fastmcp_server.py"), self.folder)
        options = "--workers 2 --loop uvloop --http httptools --no-access-log --log-level error --timeout-keep-alive 75"
        self.command = [
            self.bin / "uvicorn",
            "fastmcp_server:app",
            "--port",
            str(self.port),
            *options.split(),
        ]
        self.start()
