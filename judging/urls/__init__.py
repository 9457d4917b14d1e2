from judging.urls import batches, judges, runs

urlpatterns = batches.urlpatterns + judges.urlpatterns + runs.urlpatterns
