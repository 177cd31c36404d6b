import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hive.common.text import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@settings(derandomize=True, deadline=None)
@given(text=st.text("ab1 ,\r\néü€“”–£", min_size=1, max_size=30).map(lambda text: text.replace("é", "é ")))
@example(text="£5")
@example(text="é")
def test_text_comes_back_as_it_was_saved(encoding, text):
    assert decode(text.encode(encoding)) == text
