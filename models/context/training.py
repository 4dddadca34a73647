"""Learning a context model from one box."""

from collections.abc import Sequence

import numpy as np

from models.context.alignment.root_alignment import align_roots, drawn_alignment, read_photos
from models.context.checks import check_learnable
from models.context.constellation import Constellation, fit_constellation
from models.context.fragments import APART, NODES_APART, ContextFragment, dncc_patches, mesh_patches, select
from models.context.model import ContextModel
from models.context.options import ContextOptions, RootBox
from models.context.report import ContextReport
from models.context.reporting import write_report
from models.context.voting.training import calibrated, fit_direct_voter, fit_voter
from models.context.voting.voter import Voter
from models.examples import Example, Progress, no_progress, part_of


def train_context(
    examples: Sequence[Example],
    roots: Sequence[RootBox],
    options: ContextOptions,
    progress: Progress = no_progress,
) -> tuple[ContextModel, ContextReport]:
    """Learn to find the part that `roots` mark on some of the examples. No other label is read.

    >>> from app.demo.samples import fish_examples
    >>> from models.detection import DetectOptions
    >>> *examples, new = fish_examples(range(5))
    >>> x, y = examples[0].objects[0, 1]
    >>> root = RootBox(image=examples[0].name, x=x - 15, y=y - 15, width=30, height=30)
    >>> model, report = train_context(examples, [root], ContextOptions(features="gradient"))
    >>> (found,) = model.detect(new.load(), DetectOptions())
    >>> bool(np.linalg.norm(new.objects[0, 1] - (found.box.cx, found.box.cy)) < 5)
    True
    """
    check_learnable(examples, roots, options)
    rng = np.random.default_rng(options.seed)
    photos = read_photos(examples, roots, rng, part_of(progress, 0.0, 0.05))
    fragments: list[ContextFragment] = []
    pipeline: Constellation | Voter
    mirrors = False
    if options.pipeline == "direct":
        alignment = drawn_alignment(photos, roots[0])
        pipeline = calibrated(fit_direct_voter(alignment, options), photos, rng)
    elif options.pipeline == "voting":
        alignment = align_roots(photos, roots, "gradient", rng, part_of(progress, 0.05, 0.5))
        progress(0.5, "choosing fragments")
        fragments = select(dncc_patches(alignment), options.entropy_threshold, APART)
        progress(0.8, "calibrating")
        shown = [instance.photo for instance in alignment.instances if not instance.reflection]
        pipeline = calibrated(fit_voter(fragments, alignment, options), shown, rng)
    else:
        alignment = align_roots(
            photos, roots, options.features, rng, part_of(progress, 0.05, 0.6), options.hands
        )
        fragments = select(mesh_patches(alignment), options.entropy_threshold, NODES_APART * alignment.window)
        pipeline, mirrors = fit_constellation(fragments, alignment, options, rng, part_of(progress, 0.6, 1.0))
    model = ContextModel(pipeline)
    return model, write_report(
        alignment, roots, fragments, len(examples), options.pipeline, model.features, mirrors
    )
