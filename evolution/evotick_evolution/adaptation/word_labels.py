"""Label single words with a champion."""

from collections.abc import Sequence
from functools import partial

from evotick_evolution.envs.base import BatchEnv
from evotick_evolution.envs.open_loop import Probe, case_trials
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.evaluation.backends import Backend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.runs.champion import Champion
from evotick_evolution.tasks.voice import hearing
from evotick_evolution.tasks.voice.hearing import GAP_FRAMES, word_env
from evotick_evolution.tasks.voice.task import VOICE
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import SUPPLY_V
from evotick_runtime.errors import InputError
from evotick_sims.trials import Trial


def check_hears(champion: Champion) -> tuple[str, ...]:
    """Return its two words."""
    voice = champion.experiment.voice
    if voice is None or not voice.words:
        raise InputError(f"this champion is for {champion.experiment.task}; make one with `evolve voice`")
    return voice.words


def label_of(mean_v: float) -> int:
    return int(mean_v > SUPPLY_V / 2)


def mean_outputs_v(champion: Champion, backend: Backend, utterances: Sequence[Floats]) -> list[float]:
    if not utterances:
        return []
    probe = Probe(
        partial(_alone, utterances),
        case_trials(len(utterances)),
        lambda run: hearing.mean_outputs_v(run, *hearing.word_spans(run))[0],
    )
    return list(Evaluator(champion.experiment, VOICE, backend).probe(probe, [champion.genome])[0].tolist())


def _alone(
    utterances: Sequence[Floats], scenario: Scenario, genomes: Genomes, trials: Sequence[Trial]
) -> tuple[BatchEnv, int]:
    scripts = [[(GAP_FRAMES, utterances[trial.case], 0)] for trial in trials]
    return word_env(scenario, len(genomes), scripts, GAP_FRAMES + max(len(script[0][1]) for script in scripts))
