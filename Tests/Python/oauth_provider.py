"""An OpenID provider and an API behind it, on django-oauth-toolkit. Usage: PORT

Ada is always signed in to the browser. The client `app` is public, and `server` has the secret `s3cret+/`.
"""

import sys
from wsgiref.simple_server import make_server

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.http import JsonResponse
from django.urls import include, path


def signed_in_as_ada(get_response):
    def handle(request):
        request.user = ada
        return get_response(request)

    return handle


key = rsa.generate_private_key(public_exponent=65537, key_size=2048).private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)
settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"],
    MIDDLEWARE=[__name__ + ".signed_in_as_ada"],
    OAUTH2_PROVIDER={
        "OIDC_ENABLED": True,
        "OIDC_RSA_PRIVATE_KEY": key.decode(),
        "PKCE_REQUIRED": True,
        "ROTATE_REFRESH_TOKEN": True,
        "SCOPES": {"openid": "", "notes": ""},
    },
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    ROOT_URLCONF=__name__,
    SECRET_KEY="test",
    USE_TZ=True,
)
application = get_wsgi_application()

# These can be imported only once Django is set up.
from django.contrib.auth.models import User
from oauth2_provider.decorators import protected_resource
from oauth2_provider.models import Application


@protected_resource(scopes=["notes"])
def me(request):
    return JsonResponse(request.resource_owner.username, safe=False)


urlpatterns = [path("o/", include("oauth2_provider.urls")), path("me", me)]

call_command("migrate", verbosity=0)
ada = User.objects.create(username="ada")
for name, kind in (("app", "public"), ("server", "confidential")):
    Application.objects.create(
        client_id=name,
        client_secret="s3cret+/",
        client_type=kind,
        authorization_grant_type="authorization-code",
        redirect_uris="http://127.0.0.1/callback",
        skip_authorization=True,
        algorithm="RS256",
    )
make_server("127.0.0.1", int(sys.argv[1]), application).serve_forever()
