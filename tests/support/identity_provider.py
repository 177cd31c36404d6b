"""An OpenID Connect provider on loopback: discovery, the code flow with PKCE, and user info."""

import json
import secrets
import threading
import time
from base64 import urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT_ID, CLIENT_SECRET = "hive", "the-client-secret"


class IdentityProvider(ThreadingHTTPServer):
    """`claims` describes who is signed in there. With None, the person declines."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = rsa.generate_private_key(65537, 2048)
        self.claims = None
        self.challenges = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if address.path == "/.well-known/openid-configuration":
            endpoints = {
                f"{name}_endpoint": f"{provider.url}/{name}"
                for name in ("authorization", "token", "userinfo")
            }
            self.answer({"issuer": provider.url, "jwks_uri": f"{provider.url}/keys", **endpoints})
        elif address.path == "/authorization":
            query, code = dict(parse_qsl(address.query)), secrets.token_hex()
            provider.challenges[code] = query["code_challenge"]
            outcome = {"code": code} if provider.claims else {"error": "access_denied"}
            self.answer(
                {}, 302, Location=f"{query['redirect_uri']}?{urlencode(outcome | {'state': query['state']})}"
            )
        elif address.path == "/keys":
            key = jwt.algorithms.RSAAlgorithm.to_jwk(provider.key.public_key(), as_dict=True)
            self.answer({"keys": [key | {"kid": "1"}]})
        else:
            self.answer(provider.claims)

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        if form["client_secret"] != CLIENT_SECRET or provider.challenges.pop(form["code"], None) != challenge:
            return self.answer({"error": "invalid_grant"}, 400)
        now = int(time.time())
        claims = provider.claims | {"iss": provider.url, "aud": CLIENT_ID, "iat": now, "exp": now + 300}
        id_token = jwt.encode(claims, provider.key, "RS256", headers={"kid": "1"})
        return self.answer(
            {"access_token": secrets.token_hex(), "token_type": "Bearer", "id_token": id_token}
        )
