from rest_framework.exceptions import APIException


class Refusal(APIException):
    """A runner's request changed nothing. The runner acts on `code`, and shows the message to its operator."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message, code)
        self.status_code = status
