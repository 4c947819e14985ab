"""The players, the laws of the contract, the benchmarks and the installation, as text."""

from alakgo._text.tables import Summary, listed, table


def players(summary: Summary) -> str:
    rows = []
    for player in summary["players"]:
        rows.append([player["name"], player["plays"]])
        for option in player["options"]:
            default = option["default"]
            default = "on" if default is True else "" if default is None else default
            rows.append([f"  {option['name']}={default}", f"  {option['help']}"])
    listing = table(["NAME or NAME:key=value,...", ""], rows, 2)
    return f"{listing}\n\nAll but gtp also take name=, which is what results call them."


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


def doctor(summary: Summary) -> str:
    size, gpus = summary["cache_megabytes"], summary["gpus"]
    facts = {
        "python": f"{summary['python']} on {summary['platform']}",
        "processor": f"{summary['processor']}, {summary['cores']} cores",
        "GPU": "unknown" if gpus is None else ", ".join(gpus) or "none that Keras can use",
        "cache": summary["cache"] + ("" if size is None else f" ({size:,.0f} MB)"),
        "models": ", ".join(summary["models"] or ["none"]),
        **{name: version or "not installed" for name, version in summary["packages"].items()},
        **{name: path or "not found" for name, path in (summary["engines"] or {}).items()},
    }
    verdicts = [f"problem: {problem}" for problem in summary["problems"]] or ["No problem found."]
    return "\n".join([listed(f"alakgo {summary['version']}", facts), "", *verdicts])
