"""Say how a champion fares on another kind of robot than its own, before that robot moves."""

from evotick_drivers.robots.own_class import CLASS_PATH
from evotick_drivers.robots.registry import parse_robot_url
from evotick_evolution.runs.champion import Champion
from evotick_runtime.errors import InputError
from evotick_runtime.logs import log

_TRIALS = 24


def warn_of_other_body(champion: Champion, robot: object) -> None:
    """`robot` is a URL, or None for the emulator of the champion's experiment. A user's own body has no model."""
    if not isinstance(robot, str | None) or champion.genome is None:
        return
    own = champion.experiment.known_body.model
    model = parse_robot_url(robot)[1].name if robot else champion.experiment.robot.model
    if model == own or CLASS_PATH.fullmatch(model):
        return
    from evotick.commands.evaluate import evaluate  # Late, as a run must start quickly.

    message = f"this champion was evolved for the model {own}, not {model}"
    advice = f"evolve one with --set robot={model}"
    try:
        result = evaluate(champion, trials=_TRIALS, settings={"robot.model": model, "own_fitness": ""}, workers=1)
    except InputError:  # There is no simulated body of that model, or it lacks a sense.
        log.warning(f"{message}, and may crash; {advice}")
        return
    scores = (
        f", and scores {result.fitness or 0:.3g} in place of {champion.fitness:.3g}" if _comparable(champion) else ""
    )
    log.warning(f"{message}. On a simulated one it crashes in {result.crash_rate:.0%} of trials{scores}; {advice}")


def _comparable(champion: Champion) -> bool:
    return champion.fitness is not None and not champion.experiment.own_fitness
