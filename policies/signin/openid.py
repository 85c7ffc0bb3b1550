"""OpenID Connect. allauth speaks the protocol; who gets in is decided in `identities`."""

import logging
from typing import Any, NoReturn

from allauth.account.utils import get_next_redirect_url, perform_login
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET
from requests import RequestException

from fourfold.base.errors import Refusal
from policies.signin import freshness, identities
from policies.signin.identities import Claims

logger = logging.getLogger(__name__)


# A link and not a form, because the CSP lets no form lead off this site.
@require_GET
@never_cache
def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    """Send the browser to the provider. Somebody who is signed in already is there to prove who they are again."""
    if not settings.OIDC_ISSUER or provider_id != "sso":
        raise Http404
    again = request.user.is_authenticated
    try:
        response: HttpResponse = (
            get_adapter()
            .get_provider(request, provider_id)
            .redirect(
                request,
                "login",
                next_url=get_next_redirect_url(request),
                data={"again": again},
                auth_params={"prompt": "login", "max_age": "0"} if again else {},
            )
        )
    except (RequestException, KeyError) as error:
        logger.warning("The OpenID provider's configuration cannot be read: %s", type(error).__name__)
        return _refuse(request, _("%(provider)s cannot be reached. Try again.") % {"provider": settings.OIDC_NAME})
    return response


class OpenIDAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        """Always answers by itself, so allauth neither signs anybody up nor stores their claims."""
        next_url = sociallogin.get_redirect_url(request) or settings.LOGIN_REDIRECT_URL
        try:
            claims = Claims.read(sociallogin.account.extra_data)
            if request.user.is_authenticated and sociallogin.state["data"]["again"]:
                response = _confirm(request, claims, next_url)
            else:
                response = _sign_in(request, claims, next_url)
        except Refusal as refusal:
            response = _refuse(request, refusal.detail)
        raise ImmediateHttpResponse(response)

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: str = "", exception: Exception | None = None, **details: Any
    ) -> NoReturn:
        logger.warning("OpenID sign-in did not finish: %s", type(exception).__name__ if exception else error)
        detail = _("Signing in with %(provider)s did not finish. Try again.") % {"provider": settings.OIDC_NAME}
        raise ImmediateHttpResponse(_refuse(request, detail))


def _sign_in(request: HttpRequest, claims: Claims, next_url: str) -> HttpResponse:
    logout(request)
    person = identities.admit(claims)
    # The provider may have let them through on a session that is days old, so its time counts and not ours.
    if claims.authenticated_at:
        freshness.vouch(request.session, person.pk, claims.authenticated_at)
    response: HttpResponse = perform_login(request, person, redirect_url=next_url, signal_kwargs={"openid": True})
    return response


def _confirm(request: HttpRequest, claims: Claims, next_url: str) -> HttpResponse:
    if identities.known_person(claims) != request.user:
        raise Refusal("another_person", _("That is not the account that is signed in here."), status=403)
    person = identities.admit(claims)
    if claims.authenticated_at is None:
        detail = _("%(provider)s did not say when you signed in. Sign in afresh, add a passkey, and confirm with that.")
        raise Refusal("no_auth_time", detail % {"provider": settings.OIDC_NAME}, status=403)
    freshness.vouch(request.session, person.pk, claims.authenticated_at)
    return HttpResponseRedirect(next_url)


def _refuse(request: HttpRequest, detail: str) -> HttpResponse:
    messages.error(request, detail)
    return redirect("account" if request.user.is_authenticated else "account_login")
