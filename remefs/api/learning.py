"""What `remefs learn`, `remefs eval` and `remefs export` need of a vault's owner."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from remefs.api.request import Request
from remefs.errors import RemefsError
from remefs.experience import export, policies
from remefs.experience.case_finder import CaseFinder
from remefs.experience.reactions import Reactions
from remefs.experience.taste_trial import try_taste
from remefs.journal.erase.applier import erasure_ids
from remefs.nlp.likeness import Example


def cases(request: Request) -> list[dict[str, Any]]:
    return list(map(asdict, _case_finder(request).cases()))


def corrections(request: Request) -> list[dict[str, Any]]:
    return list(map(asdict, _case_finder(request).corrections()))


def trajectories(request: Request) -> list[dict[str, Any]]:
    app = request.app
    hide = export.hider(app.settings, request.whole.home.root, request.mountpoint)
    return list(map(asdict, export.trajectories(_case_finder(request), hide)))


def policy(request: Request) -> str:
    return policies.encode(request.app.policy_store.policy)


def erasures(request: Request) -> int:
    return len(erasure_ids(request.app.archive.journal))


def adopt(request: Request, policy: str, erased_before: int | None = None) -> None:
    """`erased_before` is the count of erases before training, since a policy may hold words that a later one took."""
    with request.app.archive.taking_in:
        if erased_before not in (None, erasures(request)):
            raise RemefsError("something was erased while the policy was trained; run `remefs learn` again")
        request.app.policy_store.adopt(policies.parse(policy, "the candidate"))


def taste_report(request: Request) -> str:
    """Empty if nobody has refused anything of the dream's."""
    return _tried_taste(request)[1]


def learn_taste(request: Request) -> str:
    store, erased_before = request.app.memory.taste_store, erasures(request)
    examples, report = _tried_taste(request)
    with request.app.archive.taking_in:
        if erased_before != erasures(request):
            raise RemefsError("something was erased while your taste was learned; run `remefs learn` again")
        had = store.examples
        store.adopt(examples)
    if examples:
        return f"{report}The dream follows your taste. `remefs learn --reset` goes back to the defaults.\n"
    return f"{report}The dream uses its defaults.\n" if report or had else ""


def reset_taste(request: Request) -> None:
    request.app.memory.taste_store.adopt(())


def lend_vectors(request: Request, file: str) -> None:
    request.app.engine.read(lambda store: store.catalog.copy_vectors(Path(file)))


def _tried_taste(request: Request) -> tuple[list[Example], str]:
    request.app.vault.watcher.drain()
    taste, known = request.app.memory.taste, request.app.memory.taste_store.examples
    return try_taste(Reactions(request.app.archive, taste.is_essential).examples(known), known, taste)


def _case_finder(request: Request) -> CaseFinder:
    app = request.app
    return CaseFinder(app.vault, app.archive, app.engine, app.experience, app.mask)
