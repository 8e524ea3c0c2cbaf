"""What 200 searches with feedback gain the simulated user, and what noise does."""

import contextlib
import tempfile
from pathlib import Path

from remefs.client.transports import open_local_transport
from tests.learn.user import User
from tests.support import remefs


def simulate(embeddings: str, seeds: int) -> None:
    print("| feedback | seed | adopted | recall at 8,000 | at 2,000 |\n|---|---|---|---|---|")
    for noise in (False, True):
        for seed in range(seeds):
            with tempfile.TemporaryDirectory() as root:
                user = User(Path(root), seed)
                with contextlib.closing(
                    open_local_transport(root, {"embeddings": embeddings}, "simulation")
                ) as harness:
                    remefs("wait", "--vault", root, timeout=600)
                    before = user.recalls(harness)
                    user.use(harness, noise=noise)
                    said = remefs("learn", "--vault", root, "-o", f"embeddings={embeddings}", timeout=600).stdout
                    changes = [
                        f"{old:.3f} to {new:.3f}" for old, new in zip(before, user.recalls(harness), strict=True)
                    ]
            print(
                f"| {'noise' if noise else 'true'} | {seed} | {'is adopted' in said} | {' | '.join(changes)} |",
                flush=True,
            )
