import random

from newslink.models.kb.rulings import Ruling, in_force


def test_giving_the_last_rulings_again_changes_nothing_and_the_last_holds():
    rng = random.Random(0)
    for _ in range(500):
        rulings = [
            Ruling(verdict, rng.choice(["Zed", "ZED", "Bo"]), entity_id, rng.choice(["", "a"]))
            for verdict, entity_id in rng.choices(
                [("link", "x"), ("link", "y"), ("wrong", "x"), ("wrong", ""), ("ignore", "")], k=6
            )
        ]
        held = in_force(rulings)
        assert rulings[-1] in held
        assert in_force([*held, *rulings[3:]]) == in_force(held) == held
        outcomes = [(one.key, one.doc_id) for one in held if not one.is_block]
        assert len(outcomes) == len(set(outcomes))
