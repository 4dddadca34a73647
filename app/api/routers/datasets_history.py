"""Taking things back: the changes to a data set, and sets that were deleted."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from app.api.dependencies import DatasetsDep
from app.api.routers.datasets_images import Limit, Offset
from store.datasets.deleted import DeletedSet
from store.datasets.history import ChangePage, list_changes
from store.datasets.index import open_index
from store.datasets.summary import Summary
from store.datasets.undo import Undone, undo

router = APIRouter()

OneImage = Annotated[str | None, Query(description="Only what concerns the image of exactly this name.")]


@router.get("/datasets/{name}/changes")
def get_changes(
    name: str, datasets: DatasetsDep, image: OneImage = None, offset: Offset = 0, limit: Limit = 100
) -> ChangePage:
    """Whatever has set, replaced or deleted labels or landmarks, the latest first."""
    with open_index(datasets.open(name).folder) as index:
        return list_changes(index, image, offset, limit)


@router.post("/datasets/{name}/changes/{change}/undo")
def undo_change(
    name: str,
    change: Annotated[int, Path(ge=1, le=2**62)],
    datasets: DatasetsDep,
    image: OneImage = None,
    overwrite: Annotated[bool, Query(description="Even where labels have changed again since.")] = False,
) -> Undone:
    """The undo is a change too. Images that an upload added stay."""
    with datasets.editing(name) as (_, index):
        return undo(index, change, image=image, overwrite=overwrite)


@router.delete("/datasets/{name}/changes", status_code=204)
def forget_changes(name: str, datasets: DatasetsDep) -> None:
    """Frees the files of removed images. Nothing earlier can be undone afterwards."""
    datasets.forget_history(name)


@router.get("/deleted-datasets")
def list_deleted(datasets: DatasetsDep) -> list[DeletedSet]:
    """Those with labels made by hand are kept for 30 days."""
    return datasets.deleted_sets()


@router.post("/deleted-datasets/{deleted_id}/restore")
def restore_deleted(deleted_id: str, datasets: DatasetsDep, name: str | None = None) -> Summary:
    """Under its old name, or under `name`."""
    return datasets.restore(deleted_id, name)


@router.delete("/deleted-datasets/{deleted_id}", status_code=204)
def delete_forever(deleted_id: str, datasets: DatasetsDep) -> None:
    datasets.delete_forever(deleted_id)
