import logging

from harness import case

from depthbound.cluster import progress


def test_a_wait_for_the_first_case_is_explained(monkeypatch, caplog):
    monkeypatch.setattr(progress, "LINE_SECONDS", (-1, -1))
    cases = [case(depth=depth) for depth in (2, 3, 4)]
    with caplog.at_level(logging.INFO), progress.showing_progress(cases) as advance:
        for finished in (cases[:1], cases[1:2]):
            advance(finished)
    waiting, first, second, last = caplog.messages
    assert "compiles" in waiting and first == "1 of 3 cases"
    assert second.startswith("2 of 3 cases, about") and last.startswith("Finished 2 of 3")
