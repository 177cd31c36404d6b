"""The browser's functions that Hive supplies to JavaScript."""

import time
import uuid
from urllib.parse import parse_qsl

from hypothesis import given, settings
from hypothesis import strategies as st

# Chromium is the reference for these.
EXPRESSIONS = [
    "new URL('../b c?x=1#h', 'https://u:p@EXAMPLE.com:443/a/b/c').href",
    "new URL('?q=é', 'http://example.com:8080/a?old#h').href",
    "new URL('//other.example.com/./x/../y/..', 'https://example.com').href",
    "new URL('https://example.com').href",
    "(({origin, host, port, pathname, search}) => [origin, host, port, pathname, search])(new URL('http://[::1]:81/a?b'))",
    "[URL.canParse('nothing'), URL.canParse('http://a:99999'), new URL('mailto:a@example.com').pathname]",
    "((url) => (url.searchParams.set('q', 'AT&T é'), url.searchParams.append('q', 2), "
    "url.pathname += '/z', `${url}`))(new URL('https://example.com/a?q=1&r=2&q=3'))",
    "((params) => (params.sort(), params.delete('c'), [[...params], params.size, params.get('x')]))"
    "(new URLSearchParams('?b=1+1&a=%zz&c'))",
    "[...new Headers({B: '1', a: ' 2 '})]",
    "[btoa('hive'), atob('aGl2ZQ=='), [...new TextEncoder().encode('é😀')]]",
    "[1234.5678, -0.5, 1e21, 1.005].map((n) => [n.toLocaleString('en-US'), "
    "n.toLocaleString('en-US', {style: 'currency', currency: 'USD'})])",
    "new Intl.NumberFormat('en-US', {style: 'percent', maximumFractionDigits: 1}).format(0.18919)",
    "new Date(17e11).toLocaleString('en-US', {timeZone: 'America/New_York'})",
    "new Date(17e11).toLocaleDateString('en-US', "
    "{weekday: 'long', year: 'numeric', month: 'long', day: 'numeric', timeZone: 'UTC'})",
    "new Date(17e11).toLocaleTimeString('en-US', {hour: '2-digit', minute: '2-digit', timeZone: 'Asia/Kolkata'})",
    "((copy) => [copy.when.getTime(), [...copy.set]])(structuredClone({when: new Date(5), set: new Set([1])}))",
    "'Zoe,adam,Émile,eve,Eve,ève,éve,a b,ab,a-b,_x,10,9,Øst,oz,Straße,strasse,strat,'.split(',')"
    ".sort((a, b) => a.localeCompare(b))",
    "['full', 'medium', 'short'].map((dateStyle) => "
    "new Date(17e11).toLocaleString('en-US', {dateStyle, timeStyle: 'short', timeZone: 'UTC'}))",
    "((form) => (form.append('a', 1), form.append('b', 2), form.append('a', 3), form.set('a', 4), [...form]))"
    "(new FormData())",
    "['v10', 'V9', 'v1.2', 'v1.10'].sort(new Intl.Collator('en', {numeric: true}).compare)",
    "['base', 'accent', 'case'].map((sensitivity) => [...'Aá'].map((b) => 'a'.localeCompare(b, 'en', {sensitivity})))",
]


def test_they_agree_with_chromium(javascript, browser):
    code = f"() => [{', '.join(EXPRESSIONS)}]"
    with browser.new_page() as page:
        expected = page.evaluate(f"() => JSON.parse(JSON.stringify(({code})()).replaceAll('\\u202f', ' '))")
    assert javascript(code)["result"] == expected


def test_buffer_turns_text_into_base64_and_back(javascript):
    code = """() => ['base64', 'base64url', 'hex'].map((name) => {
      const written = Buffer.from('é?>>>').toString(name) + Buffer.from([255]).toString(name);
      return [written, Buffer.from(Buffer.from('é?>>').toString(name), name).toString()];
    })"""
    written = ["w6k/Pj4+/w==", "w6k_Pj4-_w", "c3a93f3e3e3eff"]
    assert javascript(code)["result"] == [[text, "é?>>"] for text in written]


def test_a_format_that_is_not_supplied_is_refused(javascript):
    assert "en-US" in javascript("() => (1.5).toLocaleString('de-DE')")["error"]["message"]


def test_timers_fire_in_order_and_can_be_cleared(javascript):
    code = """() => new Promise((resolve) => {
      const fired = [];
      clearTimeout(setTimeout(() => fired.push('cleared'), 1));
      const interval = setInterval(() => {
        if (fired.push('tick') < 3) return;
        clearInterval(interval);
        setTimeout(resolve, 5, fired);
      }, 2);
      Promise.resolve().then(() => fired.push('first'));
    })"""
    assert javascript(code)["result"] == ["first", "tick", "tick"]


def test_a_signal_gives_up_on_a_fetch(upstream, javascript):
    upstream.handle(lambda _: time.sleep(2))
    code = "({url}) => fetch(url, {signal: AbortSignal.timeout(20)}).catch((error) => error.name)"
    assert javascript(code, {"url": upstream.url}, timeout=5)["result"] == "TimeoutError"


def test_random_uuids_are_version_4_and_distinct(javascript):
    first, second = map(uuid.UUID, javascript("() => [crypto.randomUUID(), crypto.randomUUID()]")["result"])
    assert first.version == 4
    assert first != second


def test_text_and_queries_are_encoded_as_python_reads_them(team, add_code):
    name = add_code(
        "javascript",
        """({fields, bytes}) => {
          const query = `${new URLSearchParams(fields)}`;
          return [query, [...new URLSearchParams(query)], new TextDecoder().decode(new Uint8Array(bytes))];
        }""",
    )

    @settings(max_examples=40)
    @given(st.lists(st.tuples(st.text(min_size=1), st.text())), st.binary() | st.text().map(str.encode))
    def check(fields, data):
        query, again, text = team.run(name, {"fields": fields, "bytes": list(data)})["result"]
        assert parse_qsl(query, keep_blank_values=True) == list(map(tuple, again)) == fields
        assert text == data.decode(errors="replace").removeprefix("\ufeff")

    check()
