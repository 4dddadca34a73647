"""Learning a context model from one box."""

from collections.abc import Sequence

import numpy as np

from models.context.alignment.survey import drawn_survey, read_photos, survey_roots
from models.context.checks import check_learnable
from models.context.constellation import Constellation, fit_constellation
from models.context.fragments import APART, NODES_APART, ContextFragment, dncc_patches, mesh_patches, select
from models.context.model import ContextModel
from models.context.options import ContextOptions, RootBox
from models.context.report import ContextReport
from models.context.reporting import write_report
from models.context.voting.voter import Voter, calibrated, fit_direct_voter, fit_voter
from models.examples import Example, Progress, no_progress, part_of


def train_context(
    examples: Sequence[Example],
    roots: Sequence[RootBox],
    options: ContextOptions,
    progress: Progress = no_progress,
) -> tuple[ContextModel, ContextReport]:
    check_learnable(examples, roots, options)
    rng = np.random.default_rng(options.seed)
    photos = read_photos(examples, roots, rng, part_of(progress, 0.0, 0.05))
    fragments: list[ContextFragment] = []
    pipeline: Constellation | Voter
    if options.pipeline == "direct":
        survey = drawn_survey(photos, roots[0])
        pipeline = calibrated(fit_direct_voter(survey, options), photos, rng)
    elif options.pipeline == "voting":
        survey = survey_roots(photos, roots, "gradient", rng, part_of(progress, 0.05, 0.5))
        progress(0.5, "choosing fragments")
        fragments = select(dncc_patches(survey), options.entropy_threshold, APART)
        progress(0.8, "calibrating")
        shown = [site.photo for site in survey.sites if not site.reflection]
        pipeline = calibrated(fit_voter(fragments, survey, options), shown, rng)
    else:
        survey = survey_roots(photos, roots, options.features, rng, part_of(progress, 0.05, 0.6))
        fragments = select(mesh_patches(survey), options.entropy_threshold, NODES_APART * survey.window)
        pipeline = fit_constellation(fragments, survey, options, rng, part_of(progress, 0.6, 1.0))
    model = ContextModel(pipeline)
    return model, write_report(survey, roots, fragments, len(examples), options.pipeline, model.features)
