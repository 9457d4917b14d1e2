from django.urls import path

from judging.views import judges

urlpatterns = [
    path("judges/", judges.list_judges, name="judges"),
    path("judges/new/", judges.add_judge, name="judge-new"),
    path("judges/<int:judge_id>/", judges.show_judge, name="judge"),
    path("judges/<int:judge_id>/edit/", judges.edit_judge, name="judge-edit"),
    path("judges/<int:judge_id>/test/", judges.test_judge, name="judge-test"),
]
