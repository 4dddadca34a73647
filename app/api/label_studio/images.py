"""The images of tasks. Only the host that the operator names is asked, and no redirect is followed."""

import asyncio
import base64
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager

import httpx

from app.api.sent_images import from_base64
from runtime.errors import Invalid, TooLarge
from runtime.settings import Settings

_CLOUD = ("s3://", "gs://", "azure-blob://")
# The token opens all of Label Studio's API, so it goes only to where that serves images.
_SERVES_IMAGES = re.compile(r"data/(upload|local-files)/.*|storage-data/uploaded/|tasks/\d+/resolve/")


class TaskImages:
    """For one request."""

    def __init__(self, settings: Settings, client: httpx.AsyncClient) -> None:
        self._settings, self._client = settings, client
        self._authorization = ""

    async def read(self, address: str, task_id: int) -> AsyncGenerator[bytes]:
        if address.startswith("data:"):
            yield from_base64(address)
            return
        url = self._locate(address, task_id)
        try:
            async with (
                asyncio.timeout(self._settings.max_stall_seconds),
                self._client.stream("GET", url, headers=await self._headers_for(url)) as reply,
            ):
                _check(reply)
                async for chunk in reply.aiter_raw():
                    if reply.num_bytes_downloaded > self._settings.max_image_bytes:
                        raise TooLarge(f"{url.path} is larger than LANDMARKD_MAX_IMAGE_BYTES allows.")
                    yield chunk
        except (httpx.HTTPError, TimeoutError) as error:
            raise _not_fetched(f"{url.netloc.decode()} does not answer ({type(error).__name__})") from error

    def _locate(self, address: str, task_id: int) -> httpx.URL:
        home = self._client.base_url
        if not home.host:
            raise _not_fetched("LANDMARKD_LABEL_STUDIO_URL is not set. Set it to Label Studio's address")
        if address.startswith(_CLOUD):  # Label Studio holds the storage's keys
            uri = base64.urlsafe_b64encode(address.encode(errors="replace")).decode()
            return home.join(f"tasks/{task_id}/resolve/").copy_with(params={"fileuri": uri})
        try:
            url = home.join(address)
        except (httpx.InvalidURL, ValueError) as error:
            raise _not_fetched(f"{address[:200]!r} is not an address") from error
        if (url.scheme, url.netloc) != (home.scheme, home.netloc):
            raise Invalid(
                f"{address[:200]!r} is not at {home.scheme}://{home.netloc.decode()}, the one host that "
                "images are fetched from. Add it to Label Studio as an upload or through a storage.",
                code="host_not_named",
            )
        return home.copy_with(raw_path=url.raw_path)

    async def _headers_for(self, url: httpx.URL) -> dict[str, str]:
        secret, path = self._settings.label_studio_token, url.path.removeprefix(self._client.base_url.path)
        if not secret or not _SERVES_IMAGES.fullmatch(path) or ".." in path.split("/"):
            return {}
        self._authorization = self._authorization or await self._authorize(secret.get_secret_value().strip())
        return {"Authorization": self._authorization}

    async def _authorize(self, token: str) -> str:
        """A personal access token is a JWT, to be traded for one that lasts minutes. A legacy one is not."""
        if "." not in token:
            return f"Token {token}"
        _check(reply := await self._client.post("api/token/refresh/", json={"refresh": token}))
        try:
            return f"Bearer {reply.json()['access']}"
        except (ValueError, LookupError, TypeError) as error:  # such as a front end's page to sign in
            raise _not_fetched(f"{reply.url} gave no token. Check LANDMARKD_LABEL_STUDIO_URL") from error


@asynccontextmanager
async def task_images(settings: Settings) -> AsyncIterator[TaskImages]:
    home = str(settings.label_studio_url or "")
    async with httpx.AsyncClient(
        base_url=home,
        headers={"Accept-Encoding": "identity"},
        timeout=settings.max_stall_seconds,
        verify=home.startswith("https") and httpx.create_ssl_context(),  # certificates take long to load
        trust_env=False,  # a proxy would be another host
    ) as client:
        yield TaskImages(settings, client)


def _check(reply: httpx.Response) -> None:
    answer = f"Label Studio answered {reply.status_code} for {reply.url.path}"
    if reply.status_code in (401, 403) or (reply.status_code, reply.request.method) == (400, "POST"):
        raise _not_fetched(f"{answer}. Put a token of one of its users in LANDMARKD_LABEL_STUDIO_TOKEN")
    if reply.is_redirect:
        raise _not_fetched(f"{answer}, and no redirect is followed. In a storage, turn pre-signed URLs off")
    if not reply.is_success:
        raise _not_fetched(answer)


def _not_fetched(cause: str) -> Invalid:
    return Invalid(f"The image cannot be fetched: {cause}.", code="image_not_fetched")
