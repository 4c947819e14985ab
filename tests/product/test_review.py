"""Reviews of whole games of Go: their mistakes, their files and their page."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sgfmill import sgf

import alakgo
from alakgo._analysis import analyst
from alakgo._analysis import review as reviews
from mcts.search.decision import Candidate, Decision

# Black's third move and White's fourth are in corners.
MOVES = "B[ee];W[cd];B[ec];W[df];B[ai];W[ef];B[gf];W[ii];B[fg];W[dc]"
NAMES = "PB[<b>Ann]PW[Bo]"
FORKED = MOVES.replace(";B[gf]", "C[mine](;B[gf]") + ")(;B[ff]C[my line])"
QUICK = "--sims", 100


@pytest.fixture
def record(tmp_path):
    (file := tmp_path / "game.sgf").write_text(f"(;SZ[9]KM[6.5]RU[Japanese]{NAMES};{FORKED})")
    return file


def test_a_review_has_a_budget_for_its_board():
    review = alakgo.analyze("go", "E5,C3", all_moves=True)
    assert (review["player"], len(review["positions"])) == ("az:sims=1600", 2)


@pytest.mark.parametrize("player", ["az:sims=40", "mcts:sims=200"])
def test_positions_share_a_player_and_each_gets_the_answer_that_it_gets_alone(
    player, record, monkeypatch
):
    givens = "E5", "E5,C3", "E5", record, "C3"
    alone = [alakgo.analyze("go", each, player=player)["positions"][0] for each in givens]
    komi, entrant = [], analyst.entrant
    monkeypatch.setattr(
        analyst, "entrant", lambda game, *a, **k: komi.append(game.komi) or entrant(game, *a, **k)
    )
    together = alakgo.analyze("go", *givens, player=player, jobs=2)["positions"]
    assert komi == [7.5, 6.5, 7.5]
    assert together == alone


def test_moves_in_the_corners_are_the_largest_mistakes(record):
    review = alakgo.analyze("go", record, all_moves=True, sims=200, mistakes=3)
    assert (review["player"], review["players"]) == (
        "az:sims=200",
        {"black": "<b>Ann", "white": "Bo"},
    )
    assert {each["played"] for each in review["mistakes"][:2]} == {"A1", "J1"}
    lost = [each["points_lost"] for each in review["mistakes"]]
    assert lost == sorted(lost, reverse=True) and lost[1] > 3
    agreed = [each for each in review["positions"] if each["played"] == each["move"]]
    assert agreed and not any(each["points_lost"] for each in agreed)
    assert review["positions"][4]["lead_after"] < review["positions"][4]["lead_before"] - 3
    assert repr(review).startswith("<b>Ann (black) against Bo (white)\n")


def test_a_review_names_its_judge_and_says_when_it_finds_nothing(cli, record):
    found = alakgo.analyze("go", record, all_moves=True, player="az:model=go-selfplay,sims=50")
    assert found["network"] == "go-selfplay"
    assert "The largest mistakes, as judged by" in repr(found) and "go-selfplay" in repr(found)
    said = cli("analyze", "go", "E5,E3", *QUICK, "--html", "a.html", "-o", "a.sgf").out
    for text in said, *(Path(name).read_text(encoding="utf-8") for name in ("a.html", "a.sgf")):
        assert re.search("No clear mistake, as judged by .*go-distilled", text)


@pytest.mark.parametrize(("swing", "named"), [(0, [2]), (4, [])])
def test_a_loss_is_no_mistake_where_the_review_contradicts_itself_as_much(swing, named):
    """White's move loses 6 points; then Black plays the engine's move, and the lead swings."""
    leads, moves = [0, 0, 6, 6 + swing], ["E5", "A1", "C3"]
    states = [alakgo.position("go", ",".join(moves[:ply])) for ply in range(4)]
    liked = [states[0].game.parse_move(move) for move in ("E5", "C3", "C3", "G7")]

    class Scripted(analyst.Analyst):
        def ask(self, asked, *more, **options):
            return list(map(self.decide, asked))

        def decide(self, state):
            ply = len(state.moves)
            lead = leads[ply] * (state.moves == states[ply].moves) * (1 - 2 * state.to_move)
            best = Candidate(liked[ply], chance=0.5, lead=lead)
            return Decision(liked[ply], candidates=[best], chance=0.5, lead=lead)

    judge = Scripted(None, 1, None, 0, 1, 1.0)
    found = reviews.review(states[-1], ["", ""], judge, reviews.Scope(None, None), True).review
    assert [each.number for each in found.mistakes] == named


def test_one_colour_and_a_range_of_moves(cli, record):
    review = cli(
        "analyze", "go", record, *QUICK, "--colour", "White", "--moves", "4-", "--json"
    ).json
    assert [each["number"] for each in review["positions"]] == [*range(4, 11)]
    assert {each["to_move"] for each in review["mistakes"]} == {"white"}
    assert (
        len(cli("analyze", "go", record, *QUICK, "--moves", "-3", "--json").json["positions"]) == 3
    )
    for flag, value in [("--colour", "red"), *(("--moves", v) for v in ("5", "6-2", "0-3", "11-"))]:
        outcome = cli("analyze", "go", record, *QUICK, flag, value)
        assert outcome.status == 2 and value.strip("-") in outcome.err


def lines_of(node, moves=()):
    """Return every line of a game tree, the main one first."""
    moves = (*moves, node.get_move()) if node.get_move()[0] else moves
    return [line for child in node for line in lines_of(child, moves)] or [moves]


def test_each_better_move_is_a_variation_and_the_files_own_are_kept(cli, record):
    before = lines_of(sgf.Sgf_game.from_bytes(record.read_bytes()).get_root())
    words = "analyze", "go", record, *QUICK, "--mistakes", 9, "-o", record, "--overwrite", "--json"
    mistakes, once = cli(*words).json["mistakes"], record.read_bytes()
    main, *others = lines_of(sgf.Sgf_game.from_bytes(once).get_root())
    assert main == before[0] and before[1] in others and b"C[my line]" in once
    assert len(others) == len(mistakes) + 1 >= 3
    for each in mistakes:
        vertex = int(each["move"][1]) - 1, "ABCDEFGHJ".index(each["move"][0])
        start = (*main[: each["number"] - 1], (each["to_move"][0], vertex))
        assert any(line[: each["number"]] == start for line in others)
    assert cli(*words).status == 0 and record.read_bytes() == once


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from([";", "(;", "C[(;\\])];", ";AB[ee];"]), min_size=4, max_size=4),
    st.booleans(),
)
def test_variations_leave_the_main_line_of_any_tree(tmp_path_factory, joints, is_in_place):
    path, moves = tmp_path_factory.mktemp("game") / "a.sgf", ["B[aa]", "W[ia]", "B[ai]", "W[ii]"]
    text = "(;SZ[9]KM[7]" + "".join(map(str.__add__, joints, moves))
    path.write_text(text + ")(;B[cc])" * joints.count("(;") + ")")
    output, before = path if is_in_place else path.with_name("b.sgf"), alakgo.position("go", path)
    found = alakgo.analyze("go", path, player="mcts:sims=300", output=output, overwrite=True)
    found = found["mistakes"]
    assert alakgo.position("go", output).steps == before.steps
    lines = lines_of(sgf.Sgf_game.from_bytes(output.read_bytes()).get_root())
    assert len(lines) == 1 + joints.count("(;") + len(found) > 2


def test_a_game_that_is_no_record_is_written_with_its_variations(cli):
    assert cli("analyze", "go", "E5,A1,C3,J9", *QUICK, "-o", "a.sgf").status == 0
    assert len(lines_of(sgf.Sgf_game.from_bytes(Path("a.sgf").read_bytes()).get_root())) > 2


def test_a_folder_is_reviewed_past_its_bad_files_and_nothing_is_replaced(cli, record, tmp_path):
    (club := tmp_path / "club" / "week 1").mkdir(parents=True)
    for name, text in (
        ("a.sgf", record.read_text()),
        ("b.SGF", "(;SZ[9];B[ee];W[ee])"),
        ("c.txt", ""),
    ):
        (club / name).write_text(text)
    words = "analyze", "go", "club", *QUICK, "-o", "club/reviews"
    found = cli(*words, "--json").json
    assert (len(found["reviews"]), found["skipped"]) == (1, 1)
    written = sorted(path.name for path in (tmp_path / "club" / "reviews" / "week 1").iterdir())
    assert written == ["a.html", "a.sgf"]
    assert "--overwrite" in cli(*words).err
    assert "a.sgf: <b>Ann (black) against Bo" in cli(*words, "--overwrite").out
    assert (
        "would replace the record"
        in cli("analyze", "go", record, "--html", record, "--overwrite").err
    )


@pytest.mark.slow
def test_the_page_shows_ownership_and_steps_through_a_better_line(record, page, tmp_path):
    file = tmp_path / "review.html"
    mistake = alakgo.analyze("go", record, sims=100, html=file)["mistakes"][0]
    page.goto(file.as_uri())
    assert page.locator("h1").inner_text() == "Review: <b>Ann (black) against Bo (white)"
    verdict, counter = page.locator("#verdict"), page.locator(".alakgo-counter")
    assert re.search(f"played {mistake['played']}.* points", verdict.inner_text())
    assert page.locator("[class^=alakgo-owned]").count() > 5
    page.get_by_label(f"Show the better line for move {mistake['number']}").click()
    played = page.locator(".alakgo-played")
    assert played.inner_text().endswith(mistake["move"]) and page.is_visible("#line")
    page.keyboard.press("ArrowRight")
    assert played.inner_text().endswith(mistake["line"][1])
    assert page.locator(".alakgo-overlay text").all_text_contents() == ["1", "2"]
    for key in "ArrowLeft", "ArrowLeft", "ArrowRight":  # out of the line, and on in the game
        page.keyboard.press(key)
    assert played.inner_text().endswith(mistake["played"]) and not page.is_visible("#line")
    page.get_by_label(f"Show the better line for move {mistake['number']}").click()
    page.get_by_text("Back to the game").click()
    assert counter.inner_text() == f"{mistake['number']} / 10"
    page.get_by_label("ownership").uncheck()
    assert not page.locator("[class^=alakgo-owned]").count()
    assert page.faults == []


@pytest.mark.slow
def test_the_page_has_all_that_the_record_says_and_fits_a_phone(page, tmp_path):
    facts = "BR[3d]WR[2k]RE[Void]KM[5.5]DT[1999-02-03]"
    moves = ";B[aa]C[<i>odd</i>\nindeed];W[dd];B[ss];W[pp];C[then];B[sa];W[dp]"
    (file := tmp_path / "game.sgf").write_text(f"(;SZ[19]{facts}C[Hello]{moves})")
    found = alakgo.analyze("go", file, sims=8, mistakes=2, html=tmp_path / "review.html")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "review.html").as_uri())
    for fact in "rank: 3d", "rank: 2k", "Result: Void", "Komi: 5.5", "Date: 1999-02-03":
        assert fact in page.inner_text("#facts")
    for _ in range(6):
        page.keyboard.press("ArrowLeft")
    comments, cursors = [], set()
    for _ in range(7):
        comments.append(page.locator("#comment").text_content())
        cursors.add(page.locator(".alakgo-cursor").first.get_attribute("d"))
        page.keyboard.press("ArrowRight")
    assert comments == ["Hello", "<i>odd</i>\nindeed", "", "", "then", "", ""] and len(cursors) == 7
    assert page.locator("tbody tr").count() == 6
    assert page.locator("#viewer text").first.bounding_box()["height"] > 10
    curve = page.locator("#curves svg").first
    assert curve.bounding_box()["height"] > 130
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    bars = [each.bounding_box()["height"] for each in curve.locator("path[stroke-width]").all()]
    losses = [each["points_lost"] for each in found["mistakes"]]
    assert bars[0] - bars[1] == pytest.approx(
        (losses[0] - losses[1]) * page.evaluate(PIXELS_A_POINT), abs=0.5
    )
    assert page.faults == []


PIXELS_A_POINT = """() => {
    const [low, , high] = [...document.querySelectorAll("#curves text")].slice(1);
    const [from, to] = [low, high].map((each) => each.getBoundingClientRect().y);
    return (from - to) / (high.textContent - low.textContent);
}"""
