"""A report's sentences follow from its figures, which these tests make up."""

import msgspec
import pytest
from conftest import ROOT

import alakgo
from alakgo._report import Report
from alakgo._results import runs
from alakgo._results.conclusions import conclusions
from alakgo._results.pipeline import PipelineResult
from alakgo._results.ranking import ranking
from training.arena.intervals import wilson_interval
from training.support.migrations import migrated

G2G, PRIOR = "mcts:playout=g2g", "mcts:playout=prior"


def match(a, b, budget, score, games=100, **more):
    wins = round(score * games)
    counts = {"games": games, "distinct_games": games, "wins": wins, "losses": games - wins}
    figures = {"score": score, "interval": wilson_interval(score, games), "draws": 0, **counts}
    return {"a": a, "b": b, "budget": budget, **figures, **more}


def report(g2g=0.2, prior=0.55, az=0.9, sims="1000 sims", **more):
    matches = [match("greedy", "random", "", 0.98), match("mcts", "random", sims, 0.99)]
    matches += [match("az", "mcts", "100 sims", 0.1)]
    matches += [match(G2G, "mcts", sims, 0.75), match(G2G, "mcts", "10 ms", g2g)]
    matches += [match(PRIOR, "mcts", sims, 0.3), match(PRIOR, "mcts", "10 ms", prior)]
    further = [match("greedy", "mcts", "10 ms", 0.05), match("az", "mcts", "10 ms", az)]
    facts = {"kind": "pipeline", "game": "alak", "path": "gone", "stages": {}, "grades": []}
    alone = f"{G2G},tuned=off", "mcts:tuned=off"
    untuned = [match(*alone, sims, 0.7, seconds_per_move=[0.03, 0.01]), match(*alone, "10 ms", 0.3)]
    untuned += [match("mcts", alone[1], "10 ms", 0.92)]
    facts |= {"rules": {}, "commands": [], "matches": matches, "ranking_matches": further}
    return facts | {"playout_matches": untuned} | more


def read(stored):
    """Read a report as that of a folder is."""
    manifest = migrated("pipeline", {"complete": True, "report": stored})
    return msgspec.convert(manifest["report"], PipelineResult)


def of_pipeline(stored):
    return conclusions(read(stored))


def test_each_verdict_follows_from_its_interval():
    strongest, *heavy = of_pipeline(report())
    assert strongest.startswith("At 10 ms a move, the strongest player is az: +3")
    alone, best = "With only the playout changed, at equal", "With each side at its best, at equal"
    kills, prior = "heavy playouts from the kill classifier", "heavy playouts from the prior"
    assert [line.partition(":")[0] for line in heavy] == [
        f"{alone} simulations (1000 sims), {kills} paid",
        f"{alone} time (10 ms), {kills} did not pay",
        "Tuning alone, with no model, scored 92.0% (95%",
        f"{best} simulations (1000 sims), {kills} paid",
        f"{best} simulations (1000 sims), {prior} did not pay",
        f"{best} time (10 ms), {kills} did not pay",
        f"{best} time (10 ms), there are too few games to tell whether {prior} paid",
    ]
    assert heavy[1].endswith("takes 3.0 times as long, so it makes fewer.")
    assert heavy[4].endswith("find no better moves than light ones.")
    assert heavy[5].endswith("20.0% (95%: 13.3% to 28.9%; 100 distinct games) against light ones.")
    assert "\n".join([strongest, *heavy]) in str(read(report()))


def test_a_match_of_draws_shows_that_learning_did_not_pay():
    drawn = report()
    drawn["matches"][4] |= {"score": 0.5, "draws": 94, "interval": [0.47, 0.53]}
    (line,) = (each for each in of_pipeline(drawn) if "were drawn" in each)
    assert "at its best, at equal time" in line and "did not pay" in line and "94% of" in line


def test_a_playout_that_pays_only_when_time_is_short_is_said_to():
    scores = {"mcts": 0.02, G2G: 0.08, PRIOR: 0.48}
    shorter = [
        match(name, "mcts", "3 ms against 10 ms", score, seconds=0.003)
        for name, score in scores.items()
    ]
    lines = of_pipeline(report(time_matches=shorter))
    (line,) = (each for each in lines if each.startswith("Where time is short"))
    assert f"{PRIOR} pays" in line and line.endswith("the light search only 2.0%.")


def test_a_stored_report_of_a_one_sided_match_gives_no_verdict():
    older = report(g2g=1.0)
    del older["playout_matches"]
    (line,) = of_pipeline(older)
    assert "cannot say whether heavy playouts paid" in line


def test_the_solver_tells_searches_apart_only_where_its_intervals_do():
    rates = {"mcts:sims=9": 0.95, f"{G2G},model=kills,sims=9": 0.96, f"{PRIOR},sims=9": 0.99}
    grades = [
        {
            "player": name,
            "optimal_rate": rate,
            "interval": wilson_interval(rate, 1000),
            "positions": 1000,
        }
        for name, rate in rates.items()
    ]
    g2g, prior = of_pipeline(report(grades=grades))[-2:]
    assert "about as often as mcts: in 4.00% of 1,000 decisive positions, against 5.00%" in g2g
    assert "less often than mcts" in prior


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ((0.95, 0.5, 0.5), f"the strongest player is {G2G}"),
        ((0.2, 0.2, 0.2), "the strongest player is mcts, the search with light playouts."),
        ((0.2, 0.88, 0.9), f"too few games to tell whether it is the strongest, or {PRIOR}."),
        ((0.0, 0.0, 1.0), "the strongest player is az"),
    ],
)
def test_the_strongest_is_named_only_if_the_games_show_it(scores, words):
    assert words in of_pipeline(report(*scores))[0]


def test_the_ranking_is_the_arenas_fit():
    played = alakgo.arena(
        "alak", "mcts:sims=5,name=mcts", "greedy", "random", games=20, anchor="mcts"
    )
    matches = [{**pair, "budget": ""} for pair in played.pairs]
    ranked = ranking(read(report(matches=matches, ranking_matches=[]))).ratings
    table = played.ratings_table().sort_values("elo", ascending=False)
    assert [each.player for each in ranked] == table["player"].tolist()
    assert [each.interval[0] for each in ranked] == pytest.approx(table["low"].tolist())


def test_a_report_with_only_the_main_matches_is_ranked_at_equal_simulations():
    older = report(sims="1 sims")
    del older["ranking_matches"]
    assert of_pipeline(older)[0].startswith(f"At 1 sim a move, leaving out az, {G2G} ranks first")
    assert "1 sims" not in str(read(older))


def test_the_classifier_is_held_against_never_saying_a_kill():
    confusion = [[*row, 0, 0, 0] for row in ([90, 0, 0], [1, 7, 0], [1, 0, 1], *[[0] * 3] * 3)]
    model = alakgo.load(ROOT / "models" / "alak-kills").summary() | {"confusion_matrix": confusion}
    line = of_pipeline(report(stages={"kills": model}))[-1]
    assert "98 of 100 held-out moves (98.00%); always saying 0 kills gets 90.00%" in line
    assert line.endswith("moves that kill 2, with 1 right of 2.")


def test_grades_have_the_names_of_the_matches():
    names = "az:model=prior,sims=9", "mcts:sims=9", f"{G2G},model=kills,sims=1", "g2g:model=kills"
    marks = {"optimal_rate": 0.5, "interval": [0.4, 0.6], "positions": 9}
    rows = read(report(grades=[{"player": name, **marks} for name in names])).grades_table().rows
    assert [row[:2] for row in rows] == [
        ["az", "9 sims"],
        ["mcts", "9 sims"],
        [G2G, "1 sim"],
        ["g2g", ""],
    ]


def test_a_run_says_whom_it_beats_and_whether_it_still_improves():
    first = {"minutes": 1, "exam_games": 100, "vs random": 0.5, "vs mcts": 0.0}
    last = {"minutes": 5, "exam_games": 100, "vs random": 0.9, "vs mcts": 0.1, "vs earlier": 0.52}
    random, search, earlier = runs.conclusions([first, last, {"minutes": 6}])
    assert "beats random: after 5.0 minutes it scores 90.0% (95%: 82.6% to 94.5%" in random
    assert "50.0%" in random and "loses to mcts" in search
    assert "too few games to tell whether it was still improving" in earlier
    assert "not known" in runs.conclusions([{"minutes": 1}])[0]


@pytest.mark.parametrize("ages", [{}, {"earlier_minutes": 2}])
def test_a_run_is_judged_against_a_clearly_earlier_network_whose_age_is_given(ages):
    log = [{"minutes": 2}, {"minutes": 4, "vs earlier": 0.9, **ages}, {"minutes": 4.5}]
    log += [] if ages else [{"minutes": 4.6, "vs earlier": 0.5}]  # its rival is of 4 minutes
    (line,) = runs.conclusions([row | {"exam_games": 50} for row in log])
    assert "was still improving after 4.0 minutes" in line
    assert "against its network of 2.0 minutes it scores 90.0%" in line


def test_on_a_phone_the_page_opens_with_its_conclusions_and_no_figure_is_cut(page, tmp_path):
    shorter = {**match(G2G, "mcts", "1 ms against 10 ms", 0.985, 200), "seconds": 0.001}
    item = report(time_matches=[shorter])
    page.set_viewport_size({"width": 390, "height": 800})
    alakgo.report(Report(read(item)), tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    lines = page.locator("section").first.locator("li").all_inner_texts()
    assert lines == of_pipeline(item)
    assert page.get_by_alt_text("Score against thinking time").is_visible()
    assert page.get_by_text("197-0-3").is_visible()
    cut = """cells => cells.filter(cell => {
        const text = new Range();
        text.selectNodeContents(cell);
        return text.getClientRects().length > 1 || cell.getBoundingClientRect().right > 390;
    }).map(cell => cell.textContent)"""
    assert page.locator("td.figure, td.words").evaluate_all(cut) == []
    assert page.faults == []
