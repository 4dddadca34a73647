"""The numbers for a paper: tables of what each animal of a video did."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from models.arrays import Floats
from models.behaviour.bouts import Bout, find_bouts, passing
from models.behaviour.movement import degrees_of, is_inside, mean_direction
from models.behaviour.plan import BehaviourPlan, BoutRule, Zone
from models.shapes.measurer import power_of
from models.shapes.scales import PIXELS
from runtime.errors import Conflict
from store.results.animals import Animal, Arena
from store.results.behaviour_plans import MOVEMENTS, behaviour_plan_in
from store.results.video_tracks import VideoTracks
from store.wording import in_brief

Row = dict[str, Any]  # NaN or None where a value is not known


@dataclass(frozen=True)
class Behaviour:
    """Of one video, by its data set's plan."""

    job: str
    video: VideoTracks
    name: str  # of the video, which the set may have changed since

    @cached_property
    def plan(self) -> BehaviourPlan:
        resolution = self.video.resolution
        names = resolution.layouts[0].name_of | resolution.names_by_set_id
        return behaviour_plan_in(resolution.settings, names)

    @cached_property
    def arena(self) -> Arena:
        return Arena.of(self.video, self.plan)

    @cached_property
    def zones(self) -> list[Zone]:
        record = self.video.record
        return self.plan.zones_of(record.digest, (record.width, record.height))

    def summary(self) -> Iterator[Row]:
        """A row for each animal. A video in which none was found keeps a row."""
        clock = self.arena.clock
        for animal in self.arena.animals:
            path, leaps = animal.path, self._leaps(animal)
            row = self._who(animal) | {
                "unit": self.arena.scale.unit,
                "scale": self.arena.scale.per_pixel if self.arena.scale.is_known else None,
                "video_seconds": clock.length,
                "seen_seconds": path.seconds,
                "missing_frames": len(clock.times) - len(path.frames),
                "gaps": path.gaps,
                "leaps": len(leaps),
                "distance": path.distance if len(path.frames) else None,
                "mean_speed": path.mean_speed,
                "max_speed": np.fmax.reduce(path.speeds, initial=np.nan),
                "mean_heading": mean_direction(animal.headings),
                "mean_nearest": _mean(animal.nearest),
            }
            for name, (states, bouts) in self._timed(animal).items():
                known = clock.durations[animal.frames[np.isfinite(states)]].sum()
                row[f"{name}_bouts"] = len(bouts) if known else None
                row[f"{name}_seconds"] = sum(each.seconds for each in bouts) if known else None
                row[f"{name}_unknown_seconds"] = max(0.0, round(clock.length - known, 6))
            yield row
        if not self.arena.animals:
            yield {"video": self.name, "video_seconds": clock.length, "seen_seconds": 0}

    def bouts(self) -> Iterator[Row]:
        for animal in self.arena.animals:
            for name, (_, bouts) in self._timed(animal).items():
                yield from (self._who(animal) | {"behaviour": name} | each._asdict() for each in bouts)

    def distances(self) -> Iterator[Row]:
        """A row for each two animals that were seen together."""
        for one, other in combinations(self.arena.animals, 2):
            both, ours, theirs = np.intersect1d(one.path.frames, other.path.frames, True, return_indices=True)
            if len(both):
                gaps = np.abs(one.path.places[ours] - other.path.places[theirs])
                yield self._who(one) | {
                    "other_track": other.track,
                    "other_individual": other.individual or None,
                    "unit": self.arena.scale.unit,
                    "frames": len(both),
                    "mean_distance": gaps.mean(),
                    "min_distance": gaps.min(),
                    "max_distance": gaps.max(),
                }

    def frames(self) -> Iterator[Row]:
        """A row for each frame in which an animal was seen, an animal at a time."""
        for animal in self.arena.animals:
            places, who = (
                animal.along(animal.path.places),
                self._who(animal) | {"unit": self.arena.scale.unit},
            )
            columns = {
                "frame": animal.frames,
                "time": self.arena.clock.times[animal.frames],
                "x": places.real,
                "y": np.where(animal.placed, places.imag, np.nan),
                "speed": animal.along(animal.path.speeds),
                "direction": animal.along(degrees_of(animal.path.velocities)),
                "heading": animal.headings,
                "nearest": animal.nearest,
            } | {f"in_{name}": states for name, (states, _) in self._timed(animal).items()}
            yield from (
                who | dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
            )

    def warnings(self) -> Iterator[str]:
        name, frames = self.name, len(self.arena.clock.times)
        for animal in self.arena.animals:
            who, leaps = f"In {name}, {animal.individual or f'track {animal.track}'}", self._leaps(animal)
            if missing := frames - len(animal.path.frames):
                yield f"{who} is missing from {missing:,} of {frames:,} frames. Nothing is counted for those."
            if len(leaps):
                yield (
                    f"{who} covers {leaps.sum() / animal.path.distance:.0%} of its distance in leaps of more "
                    f"than its length ({len(leaps):,}). Check that these are its own."
                )
        if self.video.resolution.corrected and (at_odds := self.video.labels_at_odds):
            yield (
                f"In {name}, the labels of frame {in_brief(list(map(str, at_odds)))} name another animal "
                "than the track does, so the track leaps there. Correct those names, or the track's."
            )
        if pauses := self.arena.clock.pauses[-1]:
            yield f"{name} has dropped frames or pauses ({pauses:,}). Nothing is counted across them."
        for zone in sorted({each.name for each in self.plan.zones} - {each.name for each in self.zones}):
            yield f"The zone {zone} was not drawn for {name}, or on a video of its size."
        for rule in self.plan.bouts:
            if any(np.isnan(self._factor(rule, each)) for each in rule.of):
                yield f"The threshold of {rule.name} is in {rule.unit}, and {name} has no scale in that unit."

    def _who(self, animal: Animal) -> Row:
        return {
            "video": self.name,
            "track": animal.track,
            "individual": animal.individual or None,
        }

    def _leaps(self, animal: Animal) -> Floats:
        steps = np.abs(animal.path.steps)
        return steps[steps > np.median(animal.spans)]

    def _timed(self, animal: Animal) -> dict[str, tuple[Floats, list[Bout]]]:
        """For each zone and rule, whether it holds in each of the animal's frames, and its bouts."""
        clock, frames = self.arena.clock, animal.frames
        timed = {name: (np.full(len(frames), np.nan), list[Bout]()) for name in self.plan.behaviours}
        for zone in self.zones:
            states = np.where(animal.placed, is_inside(animal.pixels, np.array(zone.corners)), np.nan)
            timed[zone.name] = states, find_bouts(clock, frames, states)
        for rule in self.plan.bouts:
            values = [self._values(animal, name) * self._factor(rule, name) for name in rule.of]
            states = passing(np.column_stack(values), rule.above, rule.below)
            timed[rule.name] = states, find_bouts(clock, frames, states, rule.shortest, rule.bridge)
        return timed

    @cached_property
    def _measurements(self) -> dict[str, tuple[int, int]]:
        """Each one's column, and the power of length in its unit."""
        plan = self.video.resolution.measurer.plan
        return {each.name: (column, power_of(each.kind)) for column, each in enumerate(plan.measurements)}

    def _values(self, animal: Animal, name: str) -> Floats:
        if name in self._measurements:
            return animal.measured[:, self._measurements[name][0]]
        if name in MOVEMENTS:
            return animal.along(animal.path.speeds) if name == "speed" else animal.nearest
        known = ", ".join([*self._measurements, *MOVEMENTS])
        detail = f"A bout needs the measurement {name!r}. Define it, or remove the bout. There are {known}."
        raise Conflict(detail, code="unknown_measurement")

    def _factor(self, rule: BoutRule, name: str) -> float:
        """From the video's unit to the threshold's; NaN if there is no way."""
        scale, power = self.arena.scale, self._measurements.get(name, (0, 1))[1]
        if rule.unit == PIXELS or not power:
            return scale.per_pixel**-power
        wanted = scale.in_unit(rule.unit)
        return (wanted.per_pixel / scale.per_pixel) ** power if rule.unit in (None, wanted.unit) else np.nan


def _mean(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else np.nan
