from django.urls import include, path, re_path

from accounts import api, confirming, views

urlpatterns = [
    path("account", views.account, name="account"),
    path("account/keys/new", views.new_key, name="new_key"),
    path("account/keys/<int:key_id>/revoke", views.revoke_key, name="revoke_key"),
    path("account/data.json", views.download_data, name="account_data"),
    path("account/delete", views.delete_account, name="delete_account"),
    # These two stand in for allauth's own.
    path("accounts/confirm-email/", confirming.awaiting_confirmation, name="account_email_verification_sent"),
    re_path(
        r"^accounts/confirm-email/(?P<key>[-:\w]+)/$", confirming.ConfirmAddress.as_view(), name="account_confirm_email"
    ),
    path("accounts/", include("allauth.urls")),
    path("api/v1/me", api.Me.as_view(), name="api_me"),
]
