from typing import Any, ClassVar, cast

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.api_keys import find_key
from accounts.models import ApiKey, User


class BearerKey(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiKey]:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise exceptions.NotAuthenticated("Send an API key from your account page as `Authorization: Bearer KEY`.")
        if key := find_key(token.strip()):
            return key.user, key
        raise exceptions.AuthenticationFailed("This API key is unknown or revoked.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerKeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerKey
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class KeyedView(APIView):
    authentication_classes = [BearerKey]
    scope: ClassVar[str | None] = None

    @property
    def key(self) -> ApiKey:
        return cast(ApiKey, self.request.auth)

    def check_permissions(self, request: Request) -> None:
        if self.scope and self.scope not in self.key.scopes:
            raise exceptions.PermissionDenied(f"This key lacks the scope {self.scope}.", "missing_scope")

    def sent(self, fields: type[serializers.Serializer[None]]) -> dict[str, Any]:
        body = fields(data=self.request.data)
        body.is_valid(raise_exception=True)
        return dict(body.validated_data)


class Me(KeyedView):
    @extend_schema(
        summary="Names the key and its scopes", responses={200: dict, ("4XX", "application/problem+json"): dict}
    )
    def get(self, request: Request) -> Response:
        key = self.key
        return Response(
            {
                "keyId": key.prefix,
                "name": key.name,
                "scopes": key.scopes,
                "usedToday": None,
                "quotaPerDay": None,
                "user": key.user.username,
                "suspended": key.user.is_suspended,
            },
            headers={"Cache-Control": "no-store"},
        )
