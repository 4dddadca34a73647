"""Learning a context model from one box."""

from collections.abc import Sequence

import numpy as np

from models.context.checks import check_learnable
from models.context.constellation import fit_constellation
from models.context.fragments import ContextFragment, layout_of, learn_fragments, mesh_fragments
from models.context.matching import Cutout
from models.context.model import ContextModel
from models.context.options import ContextOptions, RootBox
from models.context.report import ContextReport
from models.context.reporting import write_report
from models.context.survey import Survey, drawn_survey, read_photos, survey_roots
from models.context.voter import calibrated, fit_voter
from models.examples import Example, Progress, TrainingError, no_progress, part_of
from models.geometry.voting import Layout

FEWEST_FRAGMENTS = 3


def train_context(
    examples: Sequence[Example],
    roots: Sequence[RootBox],
    options: ContextOptions,
    progress: Progress = no_progress,
) -> tuple[ContextModel, ContextReport]:
    check_learnable(examples, roots, options)
    rng = np.random.default_rng(options.seed)
    photos = read_photos(examples, roots, rng, part_of(progress, 0.0, 0.05))
    if options.pipeline == "direct":
        survey, fragments = drawn_survey(photos, roots[0]), []
        model = direct_model(survey, options, rng)
    else:
        features = options.features if options.pipeline == "landmarks" else "gradient"
        survey = survey_roots(photos, roots, features, rng, part_of(progress, 0.05, 0.5))
        progress(0.5, "choosing fragments")
        if options.pipeline == "voting":
            fragments = learn_fragments(survey, options.entropy_threshold)
            model = voting_model(survey, fragments, options, rng)
        else:
            fragments, nodes = mesh_fragments(survey, options.entropy_threshold)
            learning = part_of(progress, 0.5, 1.0)
            model = ContextModel(fit_constellation(survey, fragments, nodes, options, rng, learning)[0])
    return model, write_report(survey, roots, fragments, len(examples), options.pipeline, model.features)


def voting_model(
    survey: Survey, fragments: Sequence[ContextFragment], options: ContextOptions, rng: np.random.Generator
) -> ContextModel:
    if len(fragments) < FEWEST_FRAGMENTS:
        raise TrainingError(
            f"There is no stable context: only {len(fragments)} patches about the box match alone in other "
            "images. The default pipeline, which matches them together, may do better."
        )
    voter = fit_voter([fragment.cutout for fragment in fragments], layout_of(fragments), survey, options)
    return ContextModel(calibrated(voter, [site.photo for site in survey.sites if not site.reflection], rng))


def direct_model(survey: Survey, options: ContextOptions, rng: np.random.Generator) -> ContextModel:
    """The root as its own only fragment."""
    site = survey.sites[0]
    cutout = Cutout(site.photo.image, site.pose, *survey.size)
    voter = fit_voter([cutout], Layout(np.zeros((1, 2)), np.eye(2)[None] / 100), survey, options)
    return ContextModel(calibrated(voter, survey.photos, rng))
