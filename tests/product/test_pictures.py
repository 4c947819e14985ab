"""What the pictures show is read back from their figures."""

import base64
from types import SimpleNamespace

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib.patches import Circle, Rectangle

import alakgo
from alakgo import plot
from alakgo._pages import register_with_ipython
from alakgo._pictures import scenes
from alakgo._shipped import shipped_folder

MODELS = shipped_folder("models")


def texts(figure):
    figure._repr_png_()
    return {text.get_text(): text.get_position() for text in figure.axes[0].texts}


def test_stones_are_where_they_were_played_whoever_is_to_move():
    for moves in ("A9,J1", "A9,J1,pass"):
        circles = plot.board(alakgo.position("go", moves)).findobj(Circle)
        stones = {
            c.center: round(c.get_facecolor()[0]) for c in circles if c.get_linewidth() == 0.6
        }
        assert stones == {(0, 0): 0, (8, 8): 1}


@pytest.mark.parametrize(
    ("size", "points"),
    [(9, "C7 G7 E5 C3 G3"), (13, "D10 K10 G7 D4 K4"), (19, "D16 K16 Q16 D10 K10 Q10 D4 K4 Q4")],
)
def test_star_points(size, points):
    game = alakgo.position("go", size=size).game
    assert list(map(game.move_text, scenes.layout(game).stars)) == points.split()


def test_the_heat_map_has_the_favourite_on_its_point():
    state = alakgo.position("go", "E5,C3,G4")
    best = alakgo.analyze("go", state, player="policy")["positions"][0]["candidates"][0]
    squares = plot.prior(state).axes[0].findobj(lambda part: type(part) is Rectangle)
    hottest = max(squares, key=lambda square: square.get_alpha() or 0)
    row, column = divmod(state.game.parse_move(best["move"]), 9)
    assert hottest.get_xy() == (column - 0.5, row - 0.5)


@pytest.mark.parametrize("model", [None, MODELS / "go9-selfplay"])
@pytest.mark.parametrize("more", ["", ",A3"])
def test_each_side_owns_what_is_behind_its_wall(model, more):
    walls = ",".join(f"D{row},F{row}" for row in range(1, 10))
    figure = plot.ownership(alakgo.position("go", walls + more), model)
    squares = [part for part in figure.axes[0].patches if part.get_zorder() == 5]
    owners = {part.get_xy()[0] > 4: set() for part in squares}
    for part in squares:
        if abs(part.get_xy()[0] - 4) > 1.5:
            owners[part.get_xy()[0] > 4].add(round(part.get_facecolor()[0]))
    assert owners == {False: {0}, True: {1}}


def test_the_tree_shows_the_searchs_own_numbers():
    found = alakgo.analyze("alak", "45", player="mcts:sims=300")["positions"][0]
    shown = texts(plot.search_tree(alakgo.position("alak", "45"), "mcts:sims=300"))
    for each in found["candidates"][:4]:
        assert f"o {each['move']}: {each['visits']}, {each['win_rate']:.0%}" in shown


def test_charts_show_their_sources_numbers(alak_data):
    bars = plot.class_balance(alak_data).axes[0].patches
    assert [bar.get_height() for bar in bars] == alak_data.manifest["kills"]
    model = alakgo.load(MODELS / "alak-kills")
    assert list(plot.learning_curve(model).axes[0].lines[0].get_ydata()) == model.card["losses"]
    count = model.metrics["confusion_matrix"][2][2]
    assert texts(plot.confusion_matrix(model.path))[f"{count:,}"] == (2, 2)
    review = alakgo.analyze("alak", game := alak_data.game(3), player="policy", all_moves=True)
    rates = plot.win_rate(review).axes[0].lines[1].get_ydata()
    assert (len(rates), rates[-1]) == (len(game.moves) + 1, (game.result + 1) / 2)
    assert np.array_equal(rates, plot.win_rate(game, "policy").axes[0].lines[1].get_ydata())
    names = [axes.get_title() for axes in plot.planes(alakgo.position("go")).axes]
    assert (len(names), names[-1]) == (24, "23  opponent would have 2")


def test_elo_is_ranked_with_its_intervals_and_any_name_is_plain_text():
    odd = alakgo.player("random", name=r"$\nonsense{$")
    tournament = alakgo.arena("alak", odd, "greedy", "mcts:sims=2", games=10)
    figure = plot.elo(tournament)
    assert figure._repr_png_().startswith(b"\x89PNG")
    ranked = sorted(tournament.ratings, key=lambda rating: -rating["elo"])
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == [
        rating["player"] for rating in ranked
    ]
    spans = [list(segment[:, 0]) for segment in figure.axes[0].collections[0].get_segments()]
    assert spans == [rating["interval"] for rating in ranked]


def test_a_stored_game_is_the_one_in_the_rows(go_data):
    rows, game = go_data.to_pandas().query("game == 7"), go_data.game(7)
    assert game.moves == rows["move"].tolist()
    assert game.position(9).board().ravel().tolist() == rows["board"].iloc[9].tolist()
    assert game.result == game.position().result == rows["outcome"].iloc[0]


def test_things_draw_themselves(alak_data, go_data, monkeypatch):
    formatter = DisplayFormatter()
    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(display_formatter=formatter))
    register_with_ipython()

    def shown(item):
        return formatter.format(item, exclude=["text/plain"])[0]

    for item in (alakgo.position("alak"), go_data.game(0), alak_data.game(0)):
        assert base64.b64decode(shown(item)["image/png"]).startswith(b"\x89PNG")
    match = alakgo.arena("alak", "random", "greedy", games=2)
    for item in (alak_data, match, *map(alakgo.load, MODELS.glob("*-*"))):
        assert "<table" in shown(item)["text/html"]
    for item in (alakgo.players(), alakgo.position("tictactoe")):  # these read best as text
        assert shown(item) == {}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: plot.confusion_matrix(MODELS / "alak-prior"), "give a kill classifier"),
        (lambda: plot.elo(1), "give a tournament"),
        (lambda: plot.board("E5"), "alakgo.position"),
        (lambda: plot.board(alakgo.position("tictactoe")), "only alak and go"),
        (lambda: plot.ownership(alakgo.position("alak")), "only go"),
        (lambda: plot.prior(alakgo.position("go", "pass,pass")), "the game is over"),
        (lambda: plot.search_tree(alakgo.position("alak"), "greedy"), "use mcts or az"),
    ],
)
def test_the_wrong_thing_is_refused(call, words):
    with pytest.raises(alakgo.InputError, match=words):
        call()
