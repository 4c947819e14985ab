"""The players, the laws of the contract and the benchmarks, as text."""

from alakgo._text.tables import Summary, table


def players(summary: Summary) -> str:
    rows = []
    for player in summary["players"]:
        rows.append([player["name"], player["plays"]])
        for option in player["options"]:
            default = option["default"]
            default = "on" if default is True else "" if default is None else default
            rows.append([f"  {option['name']}={default}", f"  {option['help']}"])
    return table(["NAME or NAME:key=value,...", ""], rows, 2)


def check(summary: Summary) -> str:
    laws = (f"ok  {law}" for law in summary["laws"])
    return "\n".join([*laws, f"{summary['game']} keeps the contract."])


def bench(summary: Summary) -> str:
    def notes(result: Summary) -> str:
        forms = {
            "moves_per_second": "{:,.0f} moves/s",
            "mean_moves": "{:.1f} moves each",
            "black_wins": "first player wins {:.1%}",
        }
        return ", ".join(form.format(result[key]) for key, form in forms.items() if key in result)

    rows = (
        [each["name"], f"{each['rate']:,.1f} +- {each['stdev']:,.1f}", each["unit"], notes(each)]
        for each in summary["results"]
    )
    head = f"{summary['processor']}; threads: {summary['jobs']}; repeats: {summary['repeats']}"
    return f"{head}\n{table(['benchmark', 'mean +- deviation', 'unit', ''], rows, 4)}"
