from django.urls import path

from calibration.views import (
    actions,
    alerts,
    batches,
    biases,
    criteria,
    dashboard,
    exports,
    items,
    judges,
    leaderboard,
    reviewers,
    series,
)

urlpatterns = [
    path("", dashboard.dashboard, name="dashboard"),
    path("alerts/", alerts.alerts, name="alerts"),
    path("alerts/<int:alert_id>/acknowledge/", alerts.acknowledge, name="alert-acknowledge"),
    path("series/<int:series_id>/", series.show_series, name="series"),
    path("batches/<int:batch_id>/", batches.batch, name="batch"),
    path("batches/<int:batch_id>/criteria/", criteria.criteria, name="criteria"),
    path("batches/<int:batch_id>/plan/", actions.plan_labels, name="plan-labels"),
    path("batches/<int:batch_id>/goal/", actions.change_goal, name="goal"),
    path("batches/<int:batch_id>/borrow/", actions.borrow, name="borrow"),
    path("batches/<int:batch_id>/watch/", actions.watch, name="watch"),
    path("batches/<int:batch_id>/biases/", biases.biases, name="biases"),
    path("batches/<int:batch_id>/comparison/", judges.comparison, name="comparison"),
    path("batches/<int:batch_id>/leaderboard/", leaderboard.leaderboard, name="leaderboard"),
    path("batches/<int:batch_id>/items/", items.items, name="items"),
    path("batches/<int:batch_id>/items/<int:item_id>/", items.item, name="item"),
    path("batches/<int:batch_id>/reviewers/", reviewers.reviewers, name="reviewers"),
    *exports.urlpatterns,
    path("judges/<int:judge_id>/history/", judges.judge_history, name="judge-history"),
]
