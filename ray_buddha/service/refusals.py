"""Every refusal is the same record as an unreadable photo's: `image` and `error`."""

from collections.abc import Mapping

from starlette.responses import Response

from ray_buddha.inference.answers import Failure

RETRY_AFTER_SECONDS = 1


class Refusal(Exception):
    def __init__(
        self,
        status: int,
        reason: str,
        *,
        image: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(reason)
        self.status, self.image, self.headers = status, image, headers

    def response(self) -> Response:
        record = Failure(image=self.image, error=str(self)).model_dump_json()
        return Response(record, self.status, self.headers, media_type="application/json")
