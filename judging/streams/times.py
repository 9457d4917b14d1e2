"""Reading a row's time, in the ways that logs and spreadsheets write it."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo

from dateutil import parser, tz
from django.utils import timezone
from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats.faults import quote
from judging.formats.readers.cells import read_string

_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
# A clock that runs fast, or a local time that names no zone, can be this far ahead.
_AHEAD = timedelta(days=1)
_LONGEST = 80
_NUMBER = re.compile(r"\d+(\.\d*)?(e\+?\d+)?", re.IGNORECASE | re.ASCII)
_COMPACT_DATE = re.compile(r"20\d{6}")
_SHEET_EPOCH, _SHEET_DAYS = datetime(1899, 12, 30), 100_000
_MOST_SECONDS = 1e11
# dateutil fills in what a text leaves out, so a text is whole if these two give the same date.
_FILLERS = (datetime(2004, 1, 1), datetime(2008, 3, 3))


def read_time(cell: object) -> datetime:
    """A time without a zone is in the site's."""
    text = read_string(cell).strip()
    try:
        found = _parse(text)
        found = found.replace(tzinfo=found.tzinfo or timezone.get_default_timezone()).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        found = None
    if found is None or found < _EARLIEST:
        cause = _(
            "“%(value)s” is not a time since the year 2000. Write it like 2026-03-04T09:30:00Z. "
            "If the column holds something else, map time to another column or to none."
        )
        raise InputError(cause % {"value": quote(text)})
    if found > timezone.now() + _AHEAD:
        raise InputError(_("The time “%(value)s” is more than a day in the future.") % {"value": quote(text)})
    return found


def _parse(text: str) -> datetime:
    if len(text) > _LONGEST:
        raise ValueError(text)
    if _NUMBER.fullmatch(text) and not _COMPACT_DATE.fullmatch(text):
        return _read_number(float(text))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    # dateutil reads UTC+8 as POSIX does, which is eight hours behind.
    plain = re.sub(r"(UTC|GMT)\s*(?=[+-]\d)", "", re.sub("[年月]", "-", text).replace("日", " "))
    orders = [(False, True)] if re.match(r"\d{4}", plain) else [(False, False), (True, False)]
    readings = [
        [parser.parse(plain, default=filler, dayfirst=day, yearfirst=year, tzinfos=_find_zone) for filler in _FILLERS]
        for day, year in orders
    ]
    if any(one != other for one, other in readings):
        raise ValueError(text)
    if readings[0] != readings[-1]:
        cause = _("The date “%(value)s” could have its day or its month first. Write it like 2026-03-04.")
        raise InputError(cause % {"value": quote(text)})
    return readings[0][0]


def _read_number(number: float) -> datetime:
    """A spreadsheet's days, or seconds since 1970, or thousandths, millionths or billionths of those."""
    if number < _SHEET_DAYS:
        return _SHEET_EPOCH + timedelta(days=number)
    scale = next((scale for scale in (1, 1e3, 1e6) if number / scale < _MOST_SECONDS), 1e9)
    return datetime.fromtimestamp(number / scale, UTC)


def _find_zone(name: str | None, offset: int | None) -> tzinfo | None:
    if name and offset is None:  # CST is in America and in China.
        cause = _("The time zone “%(name)s” is not certain. Write its offset, such as +08:00.")
        raise InputError(cause % {"name": quote(name)})
    return None if offset is None else tz.tzoffset(name, offset)
