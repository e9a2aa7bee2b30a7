"""The training loop."""

import time
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from mirror3d_ros.errors import InputError, ModelError
from mirror3d_training import checkpoint
from mirror3d_training.checkpoint import Checkpoint
from mirror3d_training.data.batches import batches
from mirror3d_training.data.folder import Record, digest
from mirror3d_training.fine_tuning import FORMER_DEFAULTS, read_weights
from mirror3d_training.journal import Journal
from mirror3d_training.learner import Course, Learner
from mirror3d_training.team import Team
from mirror3d_training.validation import validate

CHECKPOINT_SECONDS = 30
SAVING_SHARE = 0.03
"""Checkpoints that are slow to write come less often, so as to take this share of the time."""
REPORT_STEPS = 20


@dataclass(frozen=True)
class Conduct:
    """How a run is carried out. Unlike its recipe, this may change when it resumes."""

    workers: int
    precision: str
    validation: list[Record]
    validate_every: int

    def validates(self, step: int, steps: int) -> bool:
        due = step % self.validate_every == 0 or self.validate_every < step == steps
        return due and bool(self.validation)


def fit(course: Course, run: Path, team: Team, conduct: Conduct) -> None:
    """Train into the folder `run`, from its checkpoint if it has one."""
    recipe, frames = course.recipe, digest(course.records)
    if recipe.batch_size % team.size:
        raise InputError(f"--batch-size must be a multiple of the {team.size} processes")
    if not team.agrees_on((recipe, frames)):
        raise InputError("every machine must be given the same frames and options")
    earlier = team.from_leader(lambda: _earlier(course, run))
    done = earlier.step if earlier else 0
    if done == recipe.steps:
        return
    if earlier:
        course = replace(course, recipe=(recipe := earlier.recipe))
    learner = Learner(course, earlier, team, conduct.precision)
    stream = batches(learner.samples, recipe, done, conduct.workers, team, learner.ask_teacher)
    save_at = time.monotonic() + CHECKPOINT_SECONDS
    with closing(Journal(run, done, recipe.steps, team.leads)) as journal:
        for step, batch in enumerate(stream, done + 1):
            losses = learner.learn(step, batch)
            journal.count_step()
            if step % REPORT_STEPS == 0 or step in (done + 1, recipe.steps):
                journal.note_losses(step, learner.named(team.mean(losses)), learner.rate(step))
            validates, now = conduct.validates(step, recipe.steps), time.monotonic()
            if team.leads and (validates or now >= save_at or step == recipe.steps):
                if not all(weight.isfinite().all() for weight in learner.network.parameters()):
                    raise ModelError(f"training diverged by step {step}: lower --learning-rate")
                state = Checkpoint(recipe, frames, step, *learner.state())
                checkpoint.save(run, state)
                save_at = now + max(CHECKPOINT_SECONDS, (time.monotonic() - now) / SAVING_SHARE)
                if validates:
                    journal.note_figures(step, validate(state, conduct.validation, team.device))


def _earlier(course: Course, run: Path) -> Checkpoint | None:
    earlier = checkpoint.load(run) if (run / checkpoint.FILE_NAME).exists() else None
    if earlier and (differences := _differences(earlier, course)):
        raise InputError(
            f"{run} holds a run with {', '.join(differences)}: "
            "repeat its command to resume it, or choose another -o"
        )
    run.mkdir(parents=True, exist_ok=True)
    checkpoint.remove_drafts(run)
    return earlier


def _differences(earlier: Checkpoint, course: Course) -> list[str]:
    stored, wanted = earlier.recipe.settings(), course.recipe.settings()
    del stored["slim"]  # A run keeps the layers of the release that began it.
    if stored["start"] in FORMER_DEFAULTS and wanted["start"] == read_weights("default").digest():
        del stored["start"]
    settings = [f"{name}={value}" for name, value in stored.items() if wanted.get(name) != value]
    return settings + ["other frames"] * (earlier.frames != digest(course.records))
