from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from evalsite.accounts.views import account, languages, links, oidc, people, sessions

urlpatterns = [
    path("login/", sessions.SignInView.as_view(), name="login"),
    path("logout/", login_not_required(LogoutView.as_view(next_page="login")), name="logout"),
    path("language/", languages.switch_language, name="set_language"),
    path("link/<slug:secret>/", links.follow_link, name="link"),
    path("link/<slug:secret>/oidc/", oidc.accept_invitation, name="link-oidc"),
    path("oidc/start/", oidc.sign_in, name="oidc-start"),
    path("oidc/return/", oidc.come_back, name="oidc-return"),
    path("account/", account.show_account, name="account"),
    path("account/password/", account.change_password, name="password"),
    path("account/oidc/", oidc.connect, name="oidc-connect"),
    path("account/tokens/", account.create_token, name="token-new"),
    path("account/tokens/<int:token_id>/revoke/", account.revoke_token, name="token-revoke"),
    path("people/", people.list_people, name="people"),
    path("people/invite/", people.invite, name="invite"),
    path("people/links/<int:link_id>/revoke/", people.revoke_link, name="link-revoke"),
    path("people/<int:user_id>/role/", people.change_role, name="person-role"),
    path("people/<int:user_id>/reset/", people.make_reset_link, name="person-reset"),
    path("people/<int:user_id>/deactivate/", people.set_active, {"active": False}, name="person-deactivate"),
    path("people/<int:user_id>/reactivate/", people.set_active, {"active": True}, name="person-reactivate"),
]
