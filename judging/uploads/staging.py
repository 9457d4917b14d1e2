"""Keeping a request's files until they are imported, at once or by a worker.

The database holds the work: a message only wakes a worker, and an import whose worker died is started again.
"""

import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta
from uuid import UUID

from django.core.files import File
from django.db import DatabaseError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.lookups import ready_batches
from judging.batches.saving import clean_name
from judging.errors import InputError, NotFoundError
from judging.formats import limits
from judging.formats.faults import quote
from judging.formats.readers.sources import Source, save_file, watch
from judging.models import Upload
from judging.runs.engine.wakeups import wake_workers
from judging.signals import log_change
from judging.streams.periods import find_stream
from judging.uploads.deliveries import deliver_rows, is_for_stream
from judging.uploads.importing import ImportOptions, import_batch

BYTES_IN_A_REQUEST = 2 * limits.MB
_SILENT_AFTER = timedelta(minutes=2)
_KEPT_FOR = timedelta(days=1)
_ATTEMPTS = 3
_EDITABLE = (Upload.State.DRAFT, Upload.State.FAILED)


def receive_upload(
    files: Sequence[File], name: str = "", options: ImportOptions | None = None, encoding: str | None = None
) -> Upload:
    """Save the files as a draft. Without a name, it takes the first file's."""
    if not 1 <= len(files) <= limits.FILES:
        raise InputError(_("Give from 1 to %(limit)s files.") % {"limit": limits.FILES})
    upload = Upload(language=translation.get_language())
    try:
        upload.folder.mkdir(parents=True)
        sources = [save_file(file, upload.folder / str(at)) for at, file in enumerate(files)]
        upload.file_names = [source.name for source in sources]
        _set_choices(upload, name or sources[0].stem.strip()[:200] or "upload", options or ImportOptions(), encoding)
        upload.save()
    except BaseException as error:
        shutil.rmtree(upload.folder, ignore_errors=True)
        if isinstance(error, OSError):
            raise InputError(_("The files could not be saved (%(cause)s).") % {"cause": error.strerror}) from None
        raise
    return upload


def _set_choices(upload: Upload, name: str, options: ImportOptions, encoding: str | None) -> None:
    upload.name, upload.options = clean_name(name), asdict(options)
    upload.encoding = quote(encoding or "", 39).strip()


def revise_upload(upload: Upload, name: str, options: ImportOptions, encoding: str | None) -> None:
    """Change how the files will be read. An import that has started keeps its choices."""
    _set_choices(upload, name, options, encoding)
    changed = {field: getattr(upload, field) for field in ("name", "options", "encoding")}
    _editable(upload).update(**changed, state=Upload.State.DRAFT, error="", touched_at=timezone.now())
    _reload(upload)


def list_sources(upload: Upload) -> list[Source]:
    return [Source(upload.folder / str(at), name, upload.encoding or None) for at, name in enumerate(upload.file_names)]


def start_upload(upload: Upload) -> Upload:
    """Import small files now and leave large ones to a worker. Starting twice starts once."""
    size = sum(source.size() for source in list_sources(upload)) if upload.state in _EDITABLE else 0
    fresh = {"attempts": 0, "progress": 0, "error": "", "touched_at": timezone.now()}
    if _editable(upload).update(state=Upload.State.WAITING, **fresh):
        if size > BYTES_IN_A_REQUEST:
            transaction.on_commit(lambda: _wake_worker(upload.pk))
            log_change(gettext_noop("Imported a batch"), upload)
        elif claimed := _claim(upload.pk):
            _import(claimed, lambda share: None)
    return _reload(upload)


def discard_upload(upload: Upload) -> bool:
    """Say whether it went: one that is being imported stays."""
    if gone := bool(_editable(upload).delete()[0]):
        shutil.rmtree(upload.folder, ignore_errors=True)
    return gone


def _editable(upload: Upload) -> QuerySet[Upload]:
    return Upload.objects.filter(pk=upload.pk, state__in=_EDITABLE)


def _reload(upload: Upload) -> Upload:
    try:
        upload.refresh_from_db()
    except Upload.DoesNotExist:
        raise NotFoundError(_("The upload has been discarded. Upload the files again.")) from None
    return upload


def _wake_worker(upload_id: UUID) -> None:
    wake_workers("judging.tasks.import_upload", [str(upload_id)])


def _unattended() -> QuerySet[Upload]:
    silent = Q(state=Upload.State.IMPORTING, touched_at__lt=timezone.now() - _SILENT_AFTER)
    return Upload.objects.filter(Q(state=Upload.State.WAITING) | silent)


def _claim(upload_id: UUID) -> Upload | None:
    taken = {"state": Upload.State.IMPORTING, "attempts": F("attempts") + 1, "touched_at": timezone.now()}
    return Upload.objects.get(pk=upload_id) if _unattended().filter(pk=upload_id).update(**taken) else None


def _held(upload: Upload) -> QuerySet[Upload]:
    """Empty once another worker has taken the upload over."""
    return Upload.objects.filter(pk=upload.pk, state=Upload.State.IMPORTING, attempts=upload.attempts)


def work_upload(upload_id: UUID) -> None:
    if upload := _claim(upload_id):
        with _heartbeat(upload) as report:
            _import(upload, report)


def _import(upload: Upload, report: Callable[[float], None]) -> None:
    with translation.override(upload.language):
        try:
            if upload.attempts > _ATTEMPTS:
                raise InputError(_("The import was cut short three times. The worker's log may say why."))
            done = _store(upload.name, watch(list_sources(upload), report), ImportOptions(**upload.options))
        except InputError as error:
            _held(upload).update(state=Upload.State.FAILED, error=str(error), touched_at=timezone.now())
            return
    if _held(upload).update(state=Upload.State.DONE, **done, progress=1, touched_at=timezone.now()):
        shutil.rmtree(upload.folder, ignore_errors=True)


def _store(name: str, sources: Sequence[Source], options: ImportOptions) -> dict[str, object]:
    """Return the fields of the upload that say what became of it."""
    if not is_for_stream(options):
        return {"batch": import_batch(name, sources, options)}
    delivered = deliver_rows(sources, options)
    periods = ready_batches().filter(series=find_stream(options.series)).order_by("starts_on")
    return {
        "batch": periods.filter(name__in=delivered.batches).last() or periods.last(),
        "delivered": asdict(delivered),
    }


@contextmanager
def _heartbeat(upload: Upload) -> Iterator[Callable[[float], None]]:
    """Store the progress each second from a thread, which goes on through the stretches in which nothing is read."""
    ended = threading.Event()

    def report(share: float) -> None:
        upload.progress = share

    def beat() -> None:
        while not ended.wait(1):
            try:
                _held(upload).update(progress=upload.progress, touched_at=timezone.now())
            except DatabaseError:
                connection.close()
        connection.close()

    thread = threading.Thread(target=beat, name="upload heartbeat", daemon=True)
    thread.start()
    try:
        yield report
    finally:
        ended.set()
        thread.join()


def sweep_uploads() -> None:
    """Offer again the imports that nobody is working on, and forget uploads that were left for a day."""
    for upload_id in _unattended().values_list("pk", flat=True):
        _wake_worker(upload_id)
    for upload in Upload.objects.filter(touched_at__lt=timezone.now() - _KEPT_FOR):
        if upload.state == Upload.State.DONE:
            upload.delete()
        else:
            discard_upload(upload)
