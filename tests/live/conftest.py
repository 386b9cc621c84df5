import pytest

import autogroup


@pytest.fixture(scope="session", autouse=True)
def ahead_of_daemons():
    with autogroup.favoured():
        yield
