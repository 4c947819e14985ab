"""The headline figures are copied from the cards to the docs, and from there to the README."""

import json
import re
from decimal import Decimal

import pytest
from conftest import ROOT

from training.arena.intervals import wilson_interval

FIGURE = r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?(?!\w)"
SCORE = r"([\d.]+)%\** \(([\d.]+)-([\d.]+)\)"
CARDS = {path.parent.name: json.loads(path.read_text()) for path in ROOT.glob("models/*/card.json")}


def row(page, *parts):
    """Return the one line of a page that has all these parts."""
    lines = (ROOT / "docs" / f"{page}.md").read_text().splitlines()
    (line,) = [line for line in lines if all(str(part) in line for part in parts)]
    return line


def figures(text):
    return re.findall(FIGURE, text)


def cell(line, place):
    return figures(line.split("|")[1:-1][place])[0]


def score(line):
    """Return a line's score and the two ends of its interval, in per cent."""
    return re.search(SCORE, line).groups()


def seeded(seed):
    return row("results", f"| {seed} |")


def won(seed):
    """Return the points, the games and the interval of the match with this seed."""
    (share, *interval), games = score(seeded(seed)), cell(seeded(seed), -3)
    return float(share) * int(games) / 100, games, *interval


def scored(line, games):
    share, *interval = score(line)
    return share, games, *interval


def assert_rounded(shown, exact):
    """Each figure that is shown is the exact one, to as many digits as it has."""
    assert len(shown) == len(exact), (shown, exact)
    for figure, value in zip(shown, exact, strict=True):
        figure, value = (Decimal(str(each).replace(",", "")) for each in (figure, value))
        assert abs(figure - value) <= Decimal("0.5").scaleb(figure.as_tuple().exponent), shown


@pytest.mark.parametrize("name", sorted(name for name in CARDS if "results" in CARDS[name]))
def test_the_results_page_has_every_match_of_a_card(name):
    for match in CARDS[name]["results"]:
        assert match["score"] == (match["wins"] + match["draws"] / 2) / match["games"]
        assert match["wins"] + match["draws"] + match["losses"] == match["games"]
        name_shown = "`" + match["a"].split(",time")[0] if match["a"] != "az" else "`az"
        line = row("results", f"| {match['seed']} |", name_shown)
        assert cell(line, -3) == str(match["games"])
        assert_rounded(score(line), [100 * each for each in (match["score"], *match["interval"])])


def test_the_results_page_has_the_cards_metrics():
    for name, title in ("alak-kills", "| Alak, 8 epochs"), ("go9-kills", "| Go 9x9"):
        found = CARDS[name]["metrics"]
        exact = found["rows"], found["accuracy"], found["cross_entropy"], min(found["recall"])
        assert_rounded(figures(row("results", title))[-4:], exact)
    for name in "go9-patterns", "go9-prior-table", "go9-g2g-table", "go9-defence-table":
        found = CARDS[name]["metrics"]
        exact = [100 * found["accuracy"], 100 * found["baseline_accuracy"]]
        exact += found["cross_entropy"], found["baseline_cross_entropy"]
        assert_rounded(figures(row("results", f"| `{name}` |")), exact)


def test_every_match_s_score_and_interval_are_possible_for_its_games():
    lines = (ROOT / "docs" / "results.md").read_text().splitlines()
    matches = [line for line in lines if re.search(rf"\| \d{{4}} \| {SCORE} \|$", line)]
    assert len(matches) > 40
    for line in matches:
        games = int(cell(line, -3).replace(",", ""))
        share, low, high = (float(each) / 100 for each in score(line))
        assert_rounded([score(line)[0]], [round(2 * games * share) * 50 / games])
        # An opening's two games count as one at worst, and only draws can narrow an interval.
        widest = wilson_interval(share, games // 2)
        assert widest[0] - 0.001 <= low <= share <= high <= widest[1] + 0.001, line


def test_every_figure_in_the_readme_s_headlines_is_that_of_the_docs():
    text = (ROOT / "README.md").read_text().split("## Headline figures")[1].split("\n## ")[0]
    text = re.sub(r"Zen \d|level 10|95%:", "", text)  # these are names
    peers = ("`go9-playouts`", "libego 0"), ("`go19-playouts`", "libego"), ("Pachi, light",)
    go9, go19, search = (cell(row("benchmarks", *parts), 3) for parts in peers)
    connect4, versus = row("benchmarks", "| `light` |"), row("benchmarks", "`open_spiel`, over")
    headlines = [
        [cell(seeded(8002), 0), *min(won(seed) for seed in (8001, 8002, 8003))],
        [*won(7706), *won(9713)],
        [figure for seed in (9211, 9212, 9107) for figure in scored(seeded(seed), won(seed)[1])],
        [go9, figures(row("benchmarks", "to libego is"))[0], go19, search],
        [cell(connect4, 2), *scored(connect4, figures(versus)[0])],
    ]
    for bullet, exact in zip(text.split("\n- ")[1:], headlines, strict=True):
        assert_rounded(figures(bullet), exact)


def test_a_card_is_shown_though_a_match_s_distinct_games_were_not_counted(cli):
    lines = cli("info", ROOT / "models" / "go9-patterns").out.splitlines()
    (line,) = [line for line in lines if "356-0-44" in line]
    assert line.split()[-5:] == ["89.0%", "85.6%", "to", "91.7%", "-"]
