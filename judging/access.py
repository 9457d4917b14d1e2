"""What a view may demand of an account. Templates ask `perms.evalsite.manage` and so on."""

from django.contrib.auth.decorators import permission_required

MANAGE = "evalsite.manage"
REVIEW = "evalsite.review"
VIEW = "evalsite.view"

may_manage = permission_required(MANAGE, raise_exception=True)
may_review = permission_required(REVIEW, raise_exception=True)
may_view = permission_required(VIEW, raise_exception=True)
