"""Two versions of a judge side by side, and going back to an earlier one."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from judging.access import may_manage, may_view
from judging.errors import InputError
from judging.judges.forms import form_class
from judging.judges.version_diffs import diff_judges
from judging.judges.versions import restore_version
from judging.models import Judge
from judging.rendering import find_differences, render_plain


@may_view
def show_diff(request: HttpRequest, judge_id: int) -> HttpResponse:
    judge = get_object_or_404(Judge, pk=judge_id)
    versions = list(Judge.objects.filter(name=judge.name))
    others = [each for each in [*versions, judge.based_on] if each and each != judge]
    against = next((each for each in others if str(each.pk) == request.GET.get("against")), None)
    try:
        diff = diff_judges(judge, against)
    except InputError as error:
        messages.info(request, str(error))
        return redirect("judge", judge.pk)
    fields = form_class(diff.old.provider).base_fields | form_class(judge.provider).base_fields
    marked = map(render_plain, diff.prompts, find_differences(*diff.prompts, most_changed=1))
    context = {
        "judge": judge,
        "diff": diff,
        "others": others,
        "settings": [(fields[name].label if name in fields else name, *pair) for name, pair in diff.settings.items()],
        "sides": [
            (version, prompt, version.name == judge.name and version != versions[0])
            for version, prompt in zip((diff.old, judge), marked, strict=True)
        ],
    }
    return render(request, "judges/diff.html", context)


@may_manage
@require_POST
def revert(request: HttpRequest, judge_id: int) -> HttpResponse:
    earlier = get_object_or_404(Judge, pk=judge_id)
    try:
        newest = restore_version(earlier)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("judge", earlier.pk)
    said = _("Version %(new)s, the newest, now asks as version %(old)s did.")
    messages.success(request, said % {"new": newest.version, "old": earlier.version})
    return redirect("judge", newest.pk)
