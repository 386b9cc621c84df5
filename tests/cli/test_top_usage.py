"""What `c2c top` refuses before it samples anything."""
import pytest
from harness import c2c


@pytest.mark.parametrize("words, message", [
    ([], "name a command"),
    (["-d", "0", "true"], "at least 100ms"),
    (["-d", "soon", "true"], "--interval takes a time"),
    (["--estimate", "true"], "c2c run --estimate"),
])
def test_wrong_usage(words, message):
    assert message in c2c("top", *words, status=2).stderr
