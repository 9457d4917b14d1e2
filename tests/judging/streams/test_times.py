from datetime import UTC, datetime

import pytest

from judging.errors import InputError
from judging.streams.times import read_time

pytestmark = pytest.mark.usefixtures("clock")
MOMENT = datetime(2026, 3, 14, 9, 30, tzinfo=UTC)
SECONDS = int(MOMENT.timestamp())


@pytest.mark.parametrize(
    "cell",
    [
        *["2026-03-14T09:30:00Z", "2026-03-14 09:30", "2026-03-14T17:30:00.000+08:00", "2026-03-14 09:30:00 UTC"],
        *[SECONDS, float(SECONDS), str(SECONDS), SECONDS * 10**3, SECONDS * 10**6, SECONDS * 10**9],
        *["3/14/2026 9:30 AM", "14/03/2026 09:30", "14.03.2026 09:30", "2026/3/14 9:30", "2026年3月14日 09:30"],
        *["Sat, 14 Mar 2026 09:30:00 GMT", "March 14, 2026 5:30 pm UTC+8", 46095 + 9.5 / 24, MOMENT],
    ],
)
def test_a_time_is_read_as_people_write_it(cell):
    assert abs((read_time(cell) - MOMENT).total_seconds()) < 0.01


@pytest.mark.parametrize("cell", ["2026-03-04", 20260304, "2026/03/04", "4 March 2026"])
def test_a_time_without_a_zone_is_the_sites(cell, settings):
    settings.TIME_ZONE = "Asia/Shanghai"
    assert read_time(cell) == datetime(2026, 3, 3, 16, tzinfo=UTC)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("03/04/2025", "day or its month first"),
        ("2026-03-20", "in the future"),
        ("2026-03-14 09:30 CST", "not certain"),
        *((cell, "not a time") for cell in ["09:30", "March", "2026-02-30", 1.3, 0, -5, True, [], "9" * 70, "1e999"]),
    ],
)
def test_a_doubtful_time_is_refused_with_its_cause(cell, cause):
    with pytest.raises(InputError, match=cause):
        read_time(cell)
