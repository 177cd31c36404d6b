"""Code as it is written for Node, a browser or CPython."""

import hashlib
import hmac
import uuid
from base64 import b64encode
from email import message_from_bytes, policy
from urllib import parse

from hypothesis import given, settings
from hypothesis import strategies as st

from tools.sandbox.javascript_source import tool_program

KEY = "key-0123456789"
HELPERS = "const RATE = 2 / 1, QUOTE = /['{]/\nfunction double(n) { return n * RATE }\n"
SHAPES = [
    HELPERS + "async ({n}) => double(n)",
    HELPERS + "({n}) => double(n); // The tool.",
    HELPERS + "export default async function ({n}) { return double(n) }",
    "export default function tool({n}) { return double(n) }\n" + HELPERS,
    HELPERS + "const tool = ({n}) => double(n)\nexport { tool as default, double }",
    HELPERS + "export const handler = async ({n}) => double(n)\nexport function other() {}",
    HELPERS + "'use strict';\nmodule.exports = ({n}) => double(n);",
    HELPERS + "exports.handler = ({n}) => double(n); exports.double = double",
    "async function getPrice({n}) { return double(n) }\n" + HELPERS,
    "const text = `${{a: 1}.a}\nexport default 5`\nconst two = await 2\nexport default ({n}) => n * two",
]


def test_javascript_may_have_helpers_and_exports(javascript):
    assert [javascript(code, {"n": 21})["result"] for code in SHAPES] == [42] * len(SHAPES)


def test_a_function_that_expects_a_bare_value_is_never_given_the_object(team, python):
    assert (
        python("def run(city):\n    return city", {"city": "Oslo"}, parameters=["city"])["result"] == "Oslo"
    )
    schema = {"type": "object", "properties": {"city": {"type": "string"}}}
    for code, status in [
        ("city => city", 422),
        ("module.exports = async function (city, units) {}", 422),
        ("async function weather(city) {}", 422),
        ("const up = (city) => city\nexport default ({city}) => up(city)", 201),
    ]:
        tool = {"name": "weather", "description": "A test.", "kind": "javascript", "input_schema": schema}
        reply = team.owner.api.post("/tools", json=tool | {"config": {"code": code}})
        assert (reply.status_code, "Write ({city})" in reply.text) == (status, status != 201), code


def test_a_secret_is_redacted_from_forms_and_logins(team, javascript, python, upstream):
    team.set_secret("KEY", "key 0123/456789")
    upstream.handle(lambda request: [request.headers["authorization"], request.body.decode()])
    code = """import os
def run(args):
    return fetch(args["url"], data={"k": os.environ["KEY"]}, auth=("a", os.getenv("KEY"))).json()"""
    login, form = python(code, {"url": upstream.url}, secrets=["KEY"])["result"]
    assert ("[redacted]" in login, form) == (True, "k=[redacted]")
    code = """async ({url}) => {
      const body = new FormData();
      body.set('k', process.env.KEY);
      return (await fetch(url, {method: 'POST', body})).json();
    }"""
    assert "\r\n[redacted]\r\n" in javascript(code, {"url": upstream.url}, secrets=["KEY"])["result"][1]


def test_imports_and_exports_move_no_line(javascript):
    code = "import {\n  createHash as hash,\n} from 'node:crypto'\nexport default\n() => fail()\n"
    code += "function fail() {\n  throw new Error('No')\n}"
    assert javascript(code)["detail"]["stack"].splitlines()[1:] == [
        "    at fail (line 7)",
        "    at <anonymous> (line 5)",
    ]


@given(
    st.lists(
        st.sampled_from([*"\n`'\"/\\(){}[];=*.a", "${", "=>", " export ", "default ", " import ", "await"])
    )
)
def test_any_text_keeps_its_number_of_lines(pieces):
    code = "".join(pieces)
    assert tool_program(code).source.count("\n") == code.count("\n") + 1


def test_javascript_signs_as_the_web_and_node_do(team, javascript):
    team.set_secret("KEY", KEY)
    code = """const { createHmac, createHash } = require('crypto');
    const bytes = (text) => new TextEncoder().encode(text);
    export default async () => {
      const algorithm = {name: 'HMAC', hash: 'SHA-256'};
      const key = await crypto.subtle.importKey('raw', bytes(process.env.KEY), algorithm, false, ['sign']);
      const signature = await crypto.subtle.sign('HMAC', key, bytes('é!'));
      return [
        Buffer.from(signature).toString('hex'),
        createHmac('sha256', process.env.KEY).update('é').update('!').digest('hex'),
        await Promise.all(['é!', 'e!'].map((text) => crypto.subtle.verify('HMAC', key, signature, bytes(text)))),
        Buffer.from(await crypto.subtle.digest('SHA-512', bytes(''))).toString('hex'),
        createHash('md5').update('é').digest('base64'),
        Buffer.from('é signed').indexOf('sign'),
      ];
    }"""
    signature = hmac.new(KEY.encode(), "é!".encode(), "sha256").hexdigest()
    digests = [hashlib.sha512().hexdigest(), b64encode(hashlib.md5("é".encode()).digest()).decode()]
    assert javascript(code, secrets=["KEY"])["result"] == [signature, signature, [True, False], *digests, 3]


def test_form_data_arrives_as_multipart(javascript, upstream):
    code = """async ({url}) => {
      const body = new FormData();
      body.append('note', 'é');
      body.append('file', new Blob([new Uint8Array([0, 255])], {type: 'image/png'}), 'a"b.png');
      await fetch(new Request(url, {method: 'POST', body}));
    }"""
    javascript(code, {"url": upstream.url})
    [request] = upstream.requests
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    parts = message_from_bytes(head + request.body, policy=policy.HTTP).iter_parts()
    assert [
        (part.get_filename(), part.get_content_type(), part.get_payload(decode=True)) for part in parts
    ] == [
        (None, "text/plain", "é".encode()),
        ("a%22b.png", "image/png", b"\0\xff"),
    ]


def test_a_redirect_can_be_read_and_not_followed(javascript, python, upstream):
    upstream.reply(status=302, headers={"Location": "/next"})
    code = "async ({url}) => (await fetch(url, {redirect: 'manual'})).headers.get('location')"
    assert javascript(code, {"url": upstream.url})["result"] == "/next"
    code = "def run(url: str):\n    return fetch(url, allow_redirects=False).headers['Location']"
    assert python(code, {"url": upstream.url}, parameters=["url"])["result"] == "/next"


def test_what_javascript_lacks_is_named(javascript, upstream):
    calls = {
        "crypto.subtle.encrypt()": "crypto.subtle.encrypt",
        "crypto.subtle.importKey('pkcs8', null, {name: 'RSA-PSS'})": "RSA-PSS",
        "require('crypto').createSign('RSA-SHA256')": "crypto.createSign",
        "new Intl.PluralRules()": "Intl.PluralRules",
        "JSON.stringify(Response.json({}))": "response.json()",
        "fetch(url, {params: {page: 2}})": "`params`",
    }
    attempts = ", ".join(f"async () => {call}" for call in calls)
    code = (
        f"({{url}}) => Promise.all([{attempts}].map((attempt) => attempt().catch((error) => error.message)))"
    )
    for message, name in zip(javascript(code, {"url": upstream.url})["result"], calls.values(), strict=True):
        assert name in message
    assert not upstream.requests


def test_python_fetches_as_requests_does(python, upstream):
    upstream.reply(body="pong")
    code = """def run(url, user="ann"):
    reply = fetch(url, data={"scope": "a b&c"}, auth=(user, "pw"), timeout=20)
    return f"{reply.text} {reply.content}"

if __name__ == "__main__":
    raise ValueError("Only for a trial.")
"""
    assert python(code, {"url": upstream.url}, parameters=["url"])["result"] == "pong b'pong'"
    [request] = upstream.requests
    assert (request.method, request.body) == ("POST", b"scope=a%20b%26c")
    assert request.headers["authorization"] == "Basic YW5uOnB3"


def test_python_s_environment_is_its_declared_secrets(team, python):
    team.set_secret("KEY", KEY)
    team.set_secret("OTHER", KEY)
    code = "import os\nKEY = os.environ['KEY']\ndef run():\n"
    code += "    return [len(KEY), list(os.environ), os.getenv('OTHER', 'no')]"
    assert python(code, secrets=["KEY"])["result"] == [len(KEY), ["KEY"], "no"]


def test_python_makes_uuids(python):
    first, second = python("import uuid\ndef run():\n    return [uuid.uuid4(), str(uuid.uuid4())]")["result"]
    assert uuid.UUID(first).version == 4
    assert first != second


ADDED_MODULES = """import csv, hashlib, hmac, io, logging, operator, string
from urllib.parse import parse_qs, quote, unquote, urlencode, urlparse

def run(text: str, url: str):
    logging.getLogger(__name__).debug("Given %s", url)
    written = io.StringIO()
    csv.writer(written).writerows([["a", "b"], [text.replace("\\0", ""), 1]])
    lines = io.StringIO(text + "\\nb\\nc")
    parts, signed = urlparse(url), hmac.new(text.encode() * 9, b"message", hashlib.sha256)
    return [
        [signed.hexdigest(), hmac.compare_digest(text.encode(), b"a"), hmac.digest(b"k", text.encode(), "sha512").hex()],
        [quote(text), unquote(text), urlencode({text: [1, text]}, doseq=True), parse_qs(text)],
        [parts.scheme, parts.hostname, parts.port, parts.path, parts.params, parts.query, parts.fragment],
        list(map(operator.itemgetter("a"), csv.DictReader(io.StringIO(written.getvalue())))),
        [next(lines), lines.readline(), lines.read(), lines.seek(0), list(lines)],
        string.punctuation + string.ascii_letters + string.hexdigits + string.whitespace,
    ]
"""
URLS = ["HTTPS://u:p@Example.com:8443/a;b/c;d?x=1#top", "http://[::1]/", "/a?b", "mailto:a@example.com"]


def test_the_modules_that_hive_adds_agree_with_cpython(team, add_code):
    name, reference = add_code("python", ADDED_MODULES, parameters=["text", "url"]), {"__name__": "reference"}
    exec(ADDED_MODULES, reference)

    @settings(max_examples=20)
    @given(
        st.text() | st.text('a=&+%2C3é\n",').map(parse.unquote_plus) | st.text("a=&+%2C3"),
        st.sampled_from(URLS),
    )
    def check(text, url):
        assert team.run(name, {"text": text, "url": url})["result"] == reference["run"](text, url)

    check()
