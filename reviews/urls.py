from django.urls import path

from reviews.models import Label
from reviews.views import labelling, queues, readings, review, side_queues

urlpatterns = [
    path("review/", queues.queues, name="queues"),
    path("review/batches/<int:batch_id>/", readings.reading, name="reading"),
    path("review/batches/<int:batch_id>/label/", readings.label, name="reading-label"),
    path("review/batches/<int:batch_id>/undo/", readings.undo, name="reading-undo"),
    *side_queues.list_routes("review/changes", "review-changes", side_queues.open_comparison),
    *side_queues.list_routes("review/second-opinions", "second-opinions", side_queues.open_second_opinions),
    path("review/<int:criterion_id>/", review.review, name="review"),
    path("review/<int:criterion_id>/label/", review.label, name="review-label"),
    path("review/<int:criterion_id>/undo/", review.undo, name="review-undo"),
    path("review/<int:criterion_id>/text/", review.material, name="review-material"),
    path("review/<int:criterion_id>/gold/", queues.gold_labels, name="gold-labels"),
    path("review/<int:criterion_id>/gold/<int:entry_id>/", review.overrule, name="overrule"),
    path("review/<int:criterion_id>/disputes/", review.review, {"source": Label.Source.RULING}, name="adjudicate"),
    path("review/<int:criterion_id>/items/<int:item_id>/", review.review_item, name="review-item"),
    path("review/<int:criterion_id>/mine/", queues.own_labels, name="own-labels"),
    path("review/<int:criterion_id>/mine/<int:label_id>/", review.revise, name="revise-label"),
    path("batches/<int:batch_id>/labelling/", labelling.labelling, name="labelling"),
    path("batches/<int:batch_id>/labelling/settings/", labelling.change_settings, name="labelling-settings"),
    path("batches/<int:batch_id>/labelling/draw/", labelling.draw, name="labelling-draw"),
    path("batches/<int:batch_id>/labelling/draws/<int:number>/", labelling.download_draw, name="labelling-download"),
    path("batches/<int:batch_id>/labelling/release/", labelling.release, name="labelling-release"),
    path("batches/<int:batch_id>/labelling/import/", labelling.import_file, name="labelling-import"),
    path("batches/<int:batch_id>/labelling/assignments/", labelling.assign, name="labelling-assign"),
]
