from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin

from accounts.limits import LimitReached


def limit_page(request: HttpRequest, reached: LimitReached) -> HttpResponse:
    return reached.mark(render(request, "kernelindex/failure.jinja", {"heading": "Please wait", "detail": reached}))


class LimitMiddleware(MiddlewareMixin):
    """Answers for the views that are not ours: allauth's sign-in form and the admin's."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return limit_page(request, error) if isinstance(error, LimitReached) else None


class ButtonAddressMiddleware(MiddlewareMixin):
    """Answers a browser that opens the address of a button, as signing in does after the button was pressed."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code != 405 or request.method != "GET" or request.path.startswith("/api/"):
            return response
        if request.user.is_authenticated:
            messages.error(request, "Nothing was changed. If you had to sign in first, press the button again.")
            return redirect("account")
        detail = "This address belongs to a button. Go back to its page and press it again."
        page = render(request, "kernelindex/failure.jinja", {"detail": detail}, status=405)
        page["Allow"] = response["Allow"]
        return page
