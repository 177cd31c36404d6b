import json
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hive.common import jsontext
from hive.common.batching import Batcher
from tests.support import at_once

TEXT = st.text(st.characters(exclude_categories=["Cs"]) | st.just("\ud800"))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
)


def depth(value):
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@given(VALUES)
def test_json_survives_being_stored_as_utf8(value):
    assert json.dumps(jsontext.loads(jsontext.dumps(value).encode())) == json.dumps(value)


@given(VALUES, VALUES)
def test_a_part_that_is_encoded_already_gives_the_same_text(part, other):
    def envelope(inner):
        return {"id": other, "reply": {'"result"': inner, "after": other}, "again": inner}

    assert jsontext.dumps(envelope(jsontext.Encoded(jsontext.dumps(part)))) == jsontext.dumps(envelope(part))


@given(VALUES, st.integers(0, 5))
def test_depth_is_measured_exactly(value, limit):
    assert jsontext.deeper_than(value, limit) == (depth(value) > limit)


@pytest.mark.parametrize("text", ["NaN", "[-Infinity]", "1e999", "[" * 100_000])
def test_what_json_cannot_hold_is_refused(text):
    with pytest.raises(ValueError, match=r"number|nested"):
        jsontext.loads(text)


def test_threads_that_arrive_during_a_batch_share_the_next_and_each_gets_its_own_result():
    batches, working = [], threading.Lock()

    def double(items):
        assert working.acquire(blocking=False)
        batches.append(items)
        time.sleep(0.05)
        working.release()
        return [item * 2 for item in items]

    assert at_once(250, Batcher(double)) == [index * 2 for index in range(250)]
    assert sorted(item for batch in batches for item in batch) == list(range(250))
    assert 1 < max(map(len, batches)) <= 100


def test_a_batch_that_fails_does_not_stop_the_next():
    invert = Batcher(lambda items: [1 / item for item in items])
    with pytest.raises(ZeroDivisionError):
        invert(0)
    assert invert(2) == 0.5
