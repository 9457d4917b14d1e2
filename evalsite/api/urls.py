from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, path
from django.views.generic import TemplateView

from evalsite.api.root import api

_patterns, _app, _namespace = api.urls
# These ask for a token, not a session. The library's own root only says where the docs are.
_routes = [pattern for pattern in _patterns if isinstance(pattern, URLPattern) and pattern.name != "api-root"]
for _route in _routes:
    login_not_required(_route.callback)

urlpatterns = [
    path("", TemplateView.as_view(template_name="api/reference.html"), name="api-reference"),
    path("", (_routes, _app, _namespace)),
]
