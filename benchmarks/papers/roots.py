"""The experiment of Goh, West and Okada: finding a part of a face from one box."""

import numpy as np

from benchmarks.harness import ALWAYS_ANSWER
from benchmarks.papers.parts import Part, plain_views, posed_views, read_parts
from benchmarks.run import Figures, Run
from models.context.options import ContextOptions
from models.context.training import train_context

PIPELINES = {
    "Default": ContextOptions(),
    "SIFT voting, the paper's": ContextOptions(pipeline="voting"),
    "Direct SIFT, with no context": ContextOptions(pipeline="direct"),
}


def roots(run: Run, subject: str) -> Figures:
    """The percentage that is correct, by pipeline and then by view."""
    name, part_name = subject.split()
    part, figures = Part(run.data(name), read_parts(run.folders[name])[part_name]), {}
    plain = plain_views(part.data)
    views = {"plain": plain, "posed": posed_views(plain), "root painted over": list(map(part.painted, plain))}
    for title, options in PIPELINES.items():
        examples = part.training()[: 1 if options.pipeline == "direct" else None]
        model, _ = train_context(examples, [part.root], options)
        figures[title] = {
            kind: 100 * np.mean([part.is_correct(v, model.detect(v.image, ALWAYS_ANSWER)) for v in own])
            for kind, own in views.items()
            if title == "Default" or kind == "plain"
        }
    return figures
