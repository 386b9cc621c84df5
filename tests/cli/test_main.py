from harness import c2c


def test_help_lists_the_commands():
    assert "record" in c2c("--help").stdout


def test_an_unknown_command_is_wrong_usage():
    assert "'recrod' is not a command" in c2c("recrod", status=2).stderr


def test_a_failed_write_is_reported():
    with open("/dev/full", "w") as full:
        c2c("--version", status=1, capture_output=False, stdout=full)
