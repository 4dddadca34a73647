"""What routes are handed. Each is `async`, which spares a request the trip to a thread."""

from typing import Annotated

from fastapi import Depends, Request

from store.settings import Settings


async def _settings(request: Request) -> Settings:
    return request.app.state.settings


SettingsDep = Annotated[Settings, Depends(_settings)]
