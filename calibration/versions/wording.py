"""A comparison of versions in sentences."""

from collections.abc import Callable, Iterator

from django.utils.translation import gettext as _

from calibration.display.formatting import join_estimate, spell_estimate
from calibration.stats.estimates import Estimate
from calibration.versions.drop_rules import decide_drop, explain_lack
from calibration.versions.measuring import Measurement
from judging.kinds import KindSpec
from reviews.models import Sample
from reviews.versions.blind_queue import read_backlog
from reviews.versions.changed_prompts import list_reserved

Quote = Callable[[object], str]  # how a user's name is set into a sentence


def write_difference(estimate: Estimate, spec: KindSpec) -> str:
    """Such as "−14 points (−21 to −7)"."""
    parts = spell_estimate(estimate, spec.difference_style)
    return join_estimate(parts | {"value": spec.name_points(parts["value"])})


def _name_sides(found: Measurement, quote: Quote) -> dict[str, str]:
    new, old = found.sides.new, found.sides.old
    names = (new.subject, old.subject) if new.batch == old.batch else (new.name, old.name)
    return {"new": quote(names[0]), "old": quote(names[1])}


def write_answer(found: Measurement, quote: Quote = str) -> str:
    """The headline."""
    figures, names = found.overall, _name_sides(found, quote)
    people, judge = figures.difference, figures.judge_difference
    if not figures.changed:
        return _("%(new)s and %(old)s give the same answer to every prompt that they share.") % names
    names["judged"] = write_difference(judge, found.spec) if judge else ""
    if people is None:
        if judge is None:
            return _("Neither a judge nor people have compared %(new)s with %(old)s yet.") % names
        return (
            _("By the judge alone, %(new)s differs from %(old)s by %(judged)s. People have not confirmed it yet.")
            % names
        )
    if people.high < 0:
        text = _("%(new)s is worse than %(old)s by people's standard: %(difference)s.")
    elif people.low > 0:
        text = _("%(new)s is better than %(old)s by people's standard: %(difference)s.")
    else:
        text = _("People's labels do not tell %(new)s from %(old)s: %(difference)s.")
    sentences = [text, _("The judge alone says %(judged)s.") if judge else ""]
    return " ".join(filter(None, sentences)) % (names | {"difference": write_difference(people, found.spec)})


def write_counts(found: Measurement) -> str:
    text = _("Prompts in both: %(matched)s. Changed: %(changed)s. Of those, labelled on both sides: %(labels)s.")
    return text % {name: f"{getattr(found.overall, name):,}" for name in ("matched", "changed", "labels")}


def write_remarks(found: Measurement, quote: Quote = str) -> list[str]:
    """What the figures leave out, or rest on."""
    matching, names = found.matching, _name_sides(found, quote)
    counted = [
        (_("Items of %(new)s that have no match in %(old)s, and are left out: %(count)s."), len(matching.only_new)),
        (_("Items of %(old)s that have no match in %(new)s, and are left out: %(count)s."), len(matching.only_old)),
        (_("Matched by their id alone, though their prompts differ: %(count)s."), matching.reworded),
        (
            _("Labelled prompts that count only once this comparison's own draw reaches them: %(count)s."),
            found.overall.labels - found.counted,
        ),
        (_("Drawn prompts that were skipped, and count as “cannot tell” for now: %(count)s."), found.skipped),
        (_("Drawn prompts on which people could not tell: %(count)s."), int(found.sample.unsure.sum()) - found.skipped),
    ]
    remarks = [text % (names | {"count": f"{count:,}"}) for text, count in counted if count > 0]
    remarks += _describe_judging(found, names, quote) if found.changes or found.unseen else []
    if found.sides.new.criterion.guidelines != found.sides.old.criterion.guidelines:
        remarks.append(
            _("The two have different guidelines, so a difference may come of those and not of the answers.")
        )
    remarks += _describe_subjects(found, names, quote)
    return [*remarks, *[_("This rests on simulated data.")] * found.simulated]


def _describe_judging(found: Measurement, names: dict[str, str], quote: Quote) -> Iterator[str]:
    new, old = found.runs
    if new is None or old is None:
        yield _("No judge has gone through %(name)s yet.") % {"name": names["old" if new else "new"]}
        return
    judges = {"ours": quote(new.judge), "theirs": quote(old.judge)}
    if not found.has_one_judge:
        text = _("%(new)s was judged by %(ours)s and %(old)s by %(theirs)s. The judge's difference needs one judge.")
        yield text % (names | judges)
    elif new.method != old.method:
        yield _("The judge's version or strategy differs between the two, which can move its difference.")
    elif new.median_length != old.median_length:
        yield _("The length penalty took each version's own median length, which can move the judge's difference.")
    if found.unseen:
        text = _("Unchanged answers whose verdicts differ, where the judge alone sees more columns: %(count)s.")
        yield text % {"count": f"{len(found.unseen):,}"}
    if unjudged := sum(change.judged.change is None for change in found.changes):
        yield _("Changed prompts that lack a verdict on either side: %(count)s.") % {"count": f"{unjudged:,}"}


def _describe_subjects(found: Measurement, names: dict[str, str], quote: Quote) -> Iterator[str]:
    new, old = found.sides.new, found.sides.old
    if not found.spec.has_sides:
        return
    whose = {"ours": quote(new.subject or _("side A")), "theirs": quote(old.subject or _("side A"))}
    if new.batch != old.batch:
        yield _("This sets the wins of %(ours)s in %(new)s against those of %(theirs)s in %(old)s.") % (names | whose)
    else:
        yield _("The two are compared against the same opponents, so their pairs against each other have no match.")
    if new.opponents != old.opponents and not (new.has_several_models or old.has_several_models):
        yield _("Their opponents differ too, so the difference is not theirs alone.")


def write_decision(found: Measurement, max_drop: float) -> str:
    """What the gate says, without any user's text."""
    spec, interval, result = found.spec, found.anytime, decide_drop(found, max_drop)
    parts = {"drop": spec.write_points(max_drop), "difference": write_difference(interval, spec) if interval else ""}
    if result == "undecided" and found.matching.lacks_many:
        return explain_lack()
    if not found.changes:
        return _("Pass: no answer has changed.")
    if found.overall.difference is None or interval is None:
        if result == "pass":
            return _("Pass: too few answers have changed for a drop of more than %(drop)s.") % parts
        return _("Not enough evidence: too few changed prompts are labelled to rule out a drop of %(drop)s.") % parts
    if result == "pass":
        return _("Pass: the difference is %(difference)s, so any drop is within %(drop)s.") % parts
    if result == "fail":
        return _("Fail: the difference is %(difference)s, a drop of more than %(drop)s.") % parts
    text = _("Not enough evidence: the difference is %(difference)s, which takes in a drop of %(drop)s.") % parts
    exhausted = _("Every changed prompt is labelled, so it takes more prompts.")
    return f"{text} {exhausted}" if found.is_exhausted else text


def write_next_step(found: Measurement, max_drop: float) -> str:
    """For a gate that is undecided."""
    if found.is_exhausted or found.matching.lacks_many or decide_drop(found, max_drop) != "undecided":
        return ""
    if found.comparison and found.comparison.goal == Sample.Goal.OPEN:
        if read_backlog(found.comparison).is_open:
            return _("Changed prompts are waiting in the review queue.")
        if list_reserved(found.comparison):
            return _("Some items are out for offline labelling.")
    return _("To have reviewers settle it, set this drop as the comparison's goal.")
