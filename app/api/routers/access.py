"""Lets a front end ask what its key allows before it shows anything."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from app.api.access import Access, has_keys
from app.api.dependencies import SettingsDep

router = APIRouter(tags=["service"])


class AccessReply(BaseModel):
    access: Access
    key_required: bool
    models_only: bool = Field(default=False, description="Only if true: it was started with `serve --model`.")


@router.get("/v1/access", response_model_exclude_defaults=True)
async def describe_access(request: Request, settings: SettingsDep) -> AccessReply:
    """What the key that was sent allows. Never refuses."""
    access = "detect" if settings.models and request.state.access == "full" else request.state.access
    return AccessReply(access=access, key_required=has_keys(settings), models_only=bool(settings.models))
