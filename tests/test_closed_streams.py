"""A command whose input or output is closed or full says so in one plain line."""

import pytest
from helpers import REPOSITORY, shell

STORED = REPOSITORY / "tests" / "stored" / "format_1" / "wifi"
INSPECT = f"gesturelab inspect {STORED}/simulated.dat"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{INSPECT} | true", ""),
        (f"{INSPECT} > /dev/full", "No space left on device. Free some space"),
        (f"gesturelab spot {STORED}/default - <&-", "standard input is closed"),
    ],
)
def test_no_bare_error_number(command, message, tmp_path):
    said = shell(command, tmp_path, check=False, PYTHONUNBUFFERED="").stderr
    assert message in said and "Errno" not in said and said.count("\n") == bool(message)
