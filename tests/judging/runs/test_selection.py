import pytest

from judging.batches.saving import create_batch
from judging.errors import InputError
from judging.formats.layouts.rows import ItemRow
from judging.models import Run
from judging.runs.selection import list_columns, make_selection, selected_items
from tests.support.batches import make_pairs

pytestmark = pytest.mark.django_db

EXTRAS = [
    {"year": 2023, "code": "007", "born": {"year": 1974}, "2024": "x", "年份": "甲", "hard": True, 'a"b': 1.5},
    {"year": "2023", "code": "7", "born": {"year": 1981}, "2024": "y", "v1.2": "old", "hard": False},
    {"year": 2024, "born": "unknown", "-1": "last", "hard": None},
]


@pytest.fixture
def exams():
    rows = [ItemRow(f"q{n}", "Why?", ["So."], category=f"c{n % 2}", extra=extra) for n, extra in enumerate(EXTRAS)]
    return create_batch("exams", "single", rows)


def select(batch, **typed):
    run = Run(criterion=batch.criteria.get(), selection=make_selection(batch, **typed))
    return set(selected_items(run).values_list("external_id", flat=True))


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        (["year=2023"], {"q0", "q1"}),
        (["year=2023", " year = 2024"], {"q0", "q1", "q2"}),
        (["year=2023", "code=007"], {"q0"}),
        (["born.year=1981"], {"q1"}),
        (["v1.2=old"], {"q1"}),
        (["2024=y"], {"q1"}),
        (["-1=last"], {"q2"}),
        (["年份=甲"], {"q0"}),
        (['a"b=1.5'], {"q0"}),
        (["hard=true"], {"q0"}),
        (["id=q2"], {"q2"}),
        (["category=c1"], {"q1"}),
        (["year=1900"], set()),
    ],
)
def test_filters(exams, where, ids):
    assert select(exams, where=where) == ids


def test_a_category_and_a_filter_must_both_hold(exams):
    assert select(exams, category="c0", where=["year=2023"]) == {"q0"}


def test_nested_columns_are_listed_with_dots(exams):
    assert {"born.year", "year", "年份"} <= set(list_columns(exams))


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"where": ["year"]}, "as column=value"),
        ({"where": ["yaer=1"]}, "no column “yaer”.*year"),
        ({"where": ["99999999999999999999=1"]}, "no column"),
        ({"where": ["." * 500 + "=1"]}, "no column"),
        ({"where": ["a%s=1"]}, "no column"),
        ({"category": "art"}, "Its categories are: c0, c1"),
        ({"sample": 0}, "at least one item"),
        ({"seed": 3}, "give the sample's size"),
    ],
)
def test_a_bad_selection_names_its_fault(exams, typed, message):
    with pytest.raises(InputError, match=message):
        select(exams, **typed)


def test_a_sample_is_fixed_by_its_seed_and_grows_by_adding():
    batch = make_pairs(count=100)
    ten = select(batch, sample=10, seed=1)
    assert len(ten) == 10
    assert ten == select(batch, sample=10, seed=1) < select(batch, sample=20, seed=1)
    assert len(ten & select(batch, sample=10, seed=2)) < 5


def test_a_sample_is_drawn_from_what_the_filters_leave():
    batch = make_pairs(count=40)
    maths = select(batch, category="maths")
    five = select(batch, category="maths", sample=5)
    assert len(five) == 5 and five < maths
    assert select(batch, category="maths", sample=30) == select(batch, category="maths", sample=10**30) == maths
