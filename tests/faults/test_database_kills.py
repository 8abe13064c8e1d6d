"""The database crashes at random moments while an operator decides and several machines race to spend."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from receipt_tui.errors import OutOfTouch
from receipt_tui.shift.audit import audit
from tests.faults.sizes import size
from tests.support.gating import approve, hold, spend, write
from tests.support.postgres import Server, need_postgres
from tests.support.processes import until

need_postgres()
from tests.support.fleets import Team  # noqa: E402


def test_no_use_is_spent_twice_and_no_acknowledged_decision_is_lost(tmp_path):
    rng, stop, acknowledged, ran = random.Random(1), threading.Event(), [], Counter()
    with Server(settings="fsync = on") as server, ThreadPoolExecutor() as pool:
        team = Team(tmp_path, server.url())
        agent = team.invite("ci")
        runners = [team.another_machine_of(agent, f"runner-{number}") for number in range(3)]

        def try_to_spend(runner, path):
            with suppress(OutOfTouch):
                return spend(runner.store, write(runner.inbox / path.name, path.read_bytes()))

        def work():
            while not stop.is_set():
                with suppress(OutOfTouch):
                    path = hold(agent.sync().store)
                    mirrored = team.mirrored(agent.sync(), path)
                    acknowledged.append(approve(team.admin.store, team.signer, mirrored).decision.id)
                    ran[path] += sum(map(bool, pool.map(try_to_spend, runners, [path] * len(runners))))
                time.sleep(0.01)

        working, kills = pool.submit(work), size(2, 50)
        try:
            for _ in range(kills):
                before = len(ran)
                until(lambda: len(ran) > before or working.done(), 90)  # noqa: B023
                time.sleep(rng.uniform(0, 0.2))
                server.kill()
                server.start()
        finally:
            stop.set()
        working.result()

        kept = team.admin.sql("SELECT id FROM receipt_tui.entries WHERE kind = 'decision'")
        uses = team.admin.sql("SELECT count(*) FROM receipt_tui.entries WHERE kind = 'use' GROUP BY chain")
        assert set(acknowledged) <= {id for (id,) in kept}
        assert max(ran.values()) == 1 and set(uses) == {(1,)}
        assert audit(team.admin.sync().store).findings == []
    print(
        f"\n{kills} crashes: {len(acknowledged)} decisions acknowledged, {len(uses)} uses, {ran.total()} permits"
    )
