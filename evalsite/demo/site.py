"""Filling a site with the sample batches, simulated judges and simulated labels."""

import json
from collections.abc import Callable, Iterable

from calibration.proofs.gains import measure_gain
from evalsite.demo.answers import make_questions, make_rows, make_versions
from judging.batches.criteria import add_criterion, edit_criterion
from judging.batches.lookups import evaluations, find_criterion
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.formats.layouts.verdicts_and_labels import LabelRow
from judging.judges.versions import save_judge
from judging.kinds.scales import read_scale
from judging.kinds.values import FAIL, PASS, Kind
from judging.models import Criterion, Item, Judge, Provider
from judging.runs.engine import work_until_done
from judging.runs.starting import start_run
from judging.series.membership import move_to_series
from reviews.offline.draws import draw_items, list_entries, make_draw
from reviews.offline.importing import import_labels
from reviews.queue.status import read_status
from reviews.sampling.samples import set_audit_size
from reviews.versions.prompt_draws import draw_offline, write_prompts
from reviews.versions.rivals import Rivals
from reviews.versions.sides import choose_sides

MAIN_BATCH = "new-model against old-model"
SERIES = "tutor"

_TWO = ["new-model", "old-model"]
_LEVELS = {
    "1": "Wrong, with no working",
    "2": "Wrong, but the slip can be found",
    "3": "Hard to follow",
    "4": "Right, with no working",
    "5": "Right, and it shows why",
}
_LEVEL_BY_QUALITY = {-1.0: "1", -0.6: "2", 1.0: "4", 1.4: "5"}
_LABELS_A_VERSION = 70
_LABELS_A_DRAW = 50
_PROBE_SIZES = {"anchor": 100, "pad": 200, "format": 100}
_CALLS_A_MINUTE = 600  # slow enough to watch a run


def fill_site(tell: Callable[[str], None]) -> None:
    """Does nothing to a site that it has filled before, so the visitor's own labels stay."""
    versions = [
        _store(f"{SERIES} v{number}", Kind.SINGLE, rows) for number, rows in enumerate(make_versions(SERIES, 200), 1)
    ]
    quiz = find_criterion(create_batch("quiz", Kind.CHOICE, make_questions("quiz", 120)))
    rankings = _upload("best of four", Kind.RANKING, 120, 4)
    singles = _upload("new-model, pass or fail", Kind.SINGLE, 300, 1, _TWO[:1])
    rubric = _upload_with_rubric("new-model, on a rubric", 300)
    league = _upload("five models", Kind.PAIR, 500, 2)
    upcoming = _upload("next release", Kind.PAIR, 400, 2, _TWO)
    main = _upload(MAIN_BATCH, Kind.PAIR, 1200, 2, _TWO)
    if upcoming.runs.exists():
        return

    tell("Making the sample data. The judges and the labels are simulated.")
    careful = _add_judge("careful-judge", noise=0.2, position_bonus=0.05, tie_margin=0.25)
    hasty = _add_judge("hasty-judge", noise=0.3, position_bonus=0.6, length_bonus=0.9, hint_bonus=0.5, leniency=0.7)
    lenient = _add_judge("lenient-judge", noise=0.4, leniency=0.55)
    student = _add_judge("quiz-model", noise=1, position_bonus=1.2)
    plan = [
        (quiz, [student], 0),
        (rankings, [hasty], 45),
        (singles, [hasty], 60),
        (league, [hasty], 150),
        (main, [careful, hasty], 120),
    ]
    for criterion, judges, _labels in plan:
        if not criterion.runs.exists():
            for judge in judges:
                work_until_done(start_run(criterion, judge))
    # Newest first, or a batch would borrow an earlier one's calibration just before its own labels came.
    for criterion, _judges, labels in reversed(plan):
        if not read_status(criterion).labelled:
            _label(criterion, labels)
    for criterion in rubric:
        if not criterion.runs.exists():
            work_until_done(start_run(criterion, hasty))
    _label_together(rubric, 80)
    for criterion in versions:
        _release(criterion, lenient)
    _label_changes(versions[-1], 40)
    _prove(Rivals(*(evaluations(main).filter(judge=judge)[0] for judge in (hasty, careful))))
    _probe(main, hasty)
    # The site's own worker takes this one up, and it borrows the main batch's calibration as it goes.
    start_run(upcoming, save_judge(hasty.name, requests_per_minute=_CALLS_A_MINUTE))


def _upload(name: str, kind: str, count: int, size: int, models: list[str] | None = None) -> Criterion:
    return _store(name, kind, make_rows(name, count, size, models))


def _store(name: str, kind: str, rows: list[ItemRow]) -> Criterion:
    criterion = find_criterion(create_batch(name, kind, rows))
    if not criterion.guidelines:
        criterion.guidelines = "A right result matters most, then showing the working. Length and polish do not count."
        criterion.save(update_fields=["guidelines"])
    return criterion


def _release(criterion: Criterion, judge: Judge) -> None:
    """In the order of real life, so that each version takes over the verdicts and labels of the one before."""
    if not criterion.runs.exists():
        move_to_series(criterion.batch, SERIES)
        work_until_done(start_run(criterion, judge))
    if not (status := read_status(criterion)).labelled - status.picked:
        set_audit_size(criterion, _LABELS_A_VERSION)
        _label(criterion, read_status(criterion).waiting)


def _upload_with_rubric(name: str, count: int) -> list[Criterion]:
    batch = create_batch(name, Kind.SINGLE, make_rows(name, count, 1, _TWO[:1]))
    if batch.criteria.count() == 1:
        edit_criterion(find_criterion(batch), "right result", "Is the result right?", "")
        add_criterion(batch, "helpfulness", "How much does the answer help?", scale=read_scale("1-5", _LEVELS))
    return list(batch.criteria.all()[:2])


def _add_judge(name: str, **parameters: float) -> Judge:
    return save_judge(name, provider=Provider.SIMULATED, parameters=parameters, concurrency=32)


def _label(criterion: Criterion, count: int) -> None:
    if count:
        _label_items(criterion, draw_items(criterion, count))


def _label_changes(criterion: Criterion, count: int) -> None:
    """Both answers of the prompts that its comparison with the version before draws."""
    sides = choose_sides(criterion)
    lines = b"".join(write_prompts(*draw_offline(sides, count, "demo"))).splitlines()
    drawn = [json.loads(line) for line in lines]
    for side in sides.criteria:
        if ids := [row["id"] for row in drawn if row["batch"] == side.batch.name]:
            _label_items(side, side.batch.items.filter(external_id__in=ids).select_related("text"))


def _probe(criterion: Criterion, judge: Judge) -> None:
    for strategy, items in _PROBE_SIZES.items():
        work_until_done(start_run(criterion, judge, strategy=strategy, sample=items))


def _prove(rivals: Rivals) -> None:
    """Label the items on which the two differ until it is known which is better."""
    while not (proof := measure_gain(rivals)).winner:
        lines = b"".join(write_prompts(*draw_offline(rivals, _LABELS_A_DRAW, f"demo {proof.labels}"))).splitlines()
        if not (ids := [json.loads(line)["id"] for line in lines]):
            return
        items = rivals.criterion.batch.items.filter(external_id__in=ids)
        _label_items(rivals.criterion, items.select_related("text"))


def _label_items(criterion: Criterion, items: Iterable[Item]) -> None:
    choose = criterion.spec.simulate_verdict
    rows = [
        LabelRow(item.external_id, item.external_id, choose(item.text.extra["quality"], 0).lower()) for item in items
    ]
    import_labels(criterion, rows, reviewer="simulation", simulated=True)


def _label_together(criteria: list[Criterion], count: int) -> None:
    if read_status(criteria[-1]).labelled:
        return
    items = [
        entry.item
        for piece in list_entries(make_draw(criteria[0], count, "demo", all_criteria=True), "item__text")
        for entry in piece
    ]
    qualities = {item.external_id: round(item.text.extra["quality"][0], 1) for item in items}
    choices: list[Callable[[float], str]] = [
        lambda quality: PASS if quality > 0 else FAIL,
        _LEVEL_BY_QUALITY.__getitem__,
    ]
    for criterion, choose in zip(criteria, choices, strict=True):
        rows = [LabelRow(name, name, choose(quality)) for name, quality in qualities.items()]
        import_labels(criterion, rows, reviewer="simulation", simulated=True)
