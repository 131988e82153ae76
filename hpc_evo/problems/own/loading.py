"""A researcher's own problem: loading it, trying it out, and compiling it if that can be done."""

import json
import time
import warnings
from dataclasses import replace
from types import FunctionType
from typing import Any

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import is_jitted, register_jitable
from numpy.typing import NDArray

from hpc_evo import text
from hpc_evo.errors import InputError
from hpc_evo.problems.definition import Categories, Definition
from hpc_evo.problems.genetic import jitted
from hpc_evo.problems.own.blame import blame, blame_compilation, place_of
from hpc_evo.problems.own.user_module import UserModule, import_afresh
from hpc_evo.results.record import Inputs

TRIAL_GENOMES, TRIAL_SECONDS = 30, 1.0
# Mistakes in the code, as opposed to a simulation that sometimes fails
_BUGS = (IndexError, NameError, TypeError, AttributeError, ImportError)

_ready: dict[tuple[str, bool], Definition] = {}


def _import(reference: str) -> tuple[UserModule, str]:
    found = import_afresh(reference, "problem")
    if not isinstance(definition := found.value, Definition):
        raise InputError(
            f"{reference}: `problem` must be a Definition, not {type(definition).__name__}"
        )
    return found, found.content(vars(definition), definition.genome.describe())


def _prepared(found: UserModule) -> Definition:
    for module in found.modules:
        for value in list(vars(module).values()):
            if isinstance(value, FunctionType) and value.__module__ == module.__name__:
                register_jitable(value)  # so that helpers need no decorator
    return replace(found.value, place=place_of(found.value.fitness))


def check_and_load(reference: str, tolerant: bool = False) -> tuple[Definition, Inputs]:
    """Run once, before any work. `tolerant` lets the trial's own evaluations fail, but for bugs."""
    checked, content = _import(reference)
    found, again = _import(reference)
    if content != again:
        raise InputError(
            f"{reference} has other data each time it is loaded: seed its random numbers"
        )
    for module in checked.modules:  # plain Python checks every index
        vars(module).update({k: v.py_func for k, v in vars(module).items() if is_jitted(v)})
    definition = _prepared(found)
    compiled = _compiles(definition, _trial(checked.value, tolerant))
    definition = _ready.setdefault((content, compiled), replace(definition, compiled=compiled))
    facts = {"problem": content, "genome": json.dumps(definition.genome.describe())}
    arrays = facts | {"compiled": compiled, "minimise": definition.minimise}
    return definition, {name: np.array(value) for name, value in arrays.items()}


def reload(reference: str, inputs: Inputs) -> Definition:
    """The problem that `inputs` record, in any process."""
    key = str(inputs["problem"]), bool(inputs["compiled"])
    if key not in _ready:
        found, content = _import(reference)
        if content != key[0]:
            raise InputError(
                f"{reference}, or a file that it reads, has changed since this run began"
            )
        _ready[key] = replace(_prepared(found), compiled=key[1])
    return _ready[key]


def _call(function: Any, *arguments: Any) -> Any:
    try:
        return getattr(function, "py_func", function)(*arguments)
    except Exception as error:
        raise InputError(blame(error, place_of(function))) from error


def _trial_genomes(definition: Definition) -> NDArray[Any]:
    genome, rng = definition.genome, np.random.default_rng(0)
    initial = definition.initial or genome.sample
    genomes = np.asarray(_call(initial, rng, TRIAL_GENOMES))
    if fault := genome.fault(genomes, TRIAL_GENOMES):
        raise InputError(f"{place_of(initial)}: `initial` returned {fault}")
    genomes = genomes.astype(np.int64 if isinstance(genome, Categories) else float)
    for row in genomes[TRIAL_GENOMES // 2 :] if definition.mutate else []:
        if _call(definition.mutate, row, rng) is not None or genome.fault(row[None], 1):
            fault = genome.fault(row[None], 1) or "a value; it must change its genome in place"
            raise InputError(f"{place_of(definition.mutate)}: `mutate` gave {fault}")
    return genomes


def _arguments(definition: Definition) -> tuple[Any, ...]:
    target = None if definition.targets is None else _call(definition.drawn_targets, 2)[1][0]
    return tuple(_call(definition.arguments, target, np.random.default_rng(1)))


def _trial(definition: Definition, tolerant: bool) -> list[tuple[NDArray[Any], float]]:
    """Genomes and their fitness, from the user's functions as plain Python."""
    genomes, began, scored = _trial_genomes(definition), time.monotonic(), []
    extremes = definition.genome.extremes()
    for index, genome in enumerate([genomes[0], *extremes, *genomes[1:]]):
        genome.flags.writeable, is_extreme = False, 0 < index <= len(extremes)
        try:
            with warnings.catch_warnings(action="ignore"):
                scored.append(
                    (genome, _number(definition.fitness, genome, *_arguments(definition)))
                )
                for observable in definition.observables.values():
                    _number(observable, genome)
        except InputError as error:
            if isinstance(error.__cause__, _BUGS) or not (tolerant or is_extreme):
                raise
        if time.monotonic() - began > TRIAL_SECONDS:
            break
    return scored


def _number(function: Any, *arguments: Any) -> float:
    value = _call(function, *arguments)
    if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf":
        what = f"shape {np.shape(value)}" if np.ndim(value) else repr(value)
        raise InputError(
            f"{place_of(function)}: it must return one number, not {what}"
        ) from TypeError()
    if np.isnan(value):
        raise InputError(f"{place_of(function)}: it returned NaN")
    return float(value)


def _compiles(definition: Definition, scored: list[tuple[NDArray[Any], float]]) -> bool:
    if definition.compiled is False:
        return False
    genome, place = definition.genome, definition.place
    sample = scored[0][0] if scored else _trial_genomes(definition)[0]
    try:
        with warnings.catch_warnings(action="ignore"):
            for function, more in [
                (definition.fitness, _arguments(definition)),
                *((observable, ()) for observable in definition.observables.values()),
                *[(definition.mutate, (np.random.default_rng(),))] * bool(definition.mutate),
            ]:
                arguments = np.array(sample, genome.dtype), *more
                jitted(function).compile(tuple(map(jitted(function).typeof_pyval, arguments)))
    except (NumbaError, UnsupportedBytecodeError, AttributeError, TypeError, ValueError) as error:
        fault = blame_compilation(error, place)
        if definition.compiled or is_jitted(definition.fitness):
            raise InputError(f"{fault} (Numba cannot compile this)") from None
        text.say(f"running as plain Python, because Numba cannot compile {fault}")
        return False
    for plain, expected in scored[:3]:
        value = jitted(definition.fitness)(np.array(plain, genome.dtype), *_arguments(definition))
        if not np.isclose(value, expected, 1e-6):
            raise InputError(
                f"{place}: one genome scored {expected:.6g}, then {value:.6g} when compiled."
                " Draw random numbers only from the `rng` of noisy=True, and widen symbols (8-bit"
                " numbers) with x.astype(np.int64) before arithmetic on whole arrays"
            )
    return True
