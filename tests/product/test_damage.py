"""`info` names every stored file that is damaged, and its advice gets the job done."""
# ruff: noqa: F811 (the fixture is imported)

import json
import random
import re
import shutil
from pathlib import Path

import pytest
from conftest import ROOT
from jobs import HEAVY, contents, each_tiny_job, finished, tiny  # noqa: F401

import alakgo
from training.data import dataset_writer
from training.selfplay import run

V1 = ROOT / "tests" / "stored" / "v1"


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def flip(path, seed=0):
    content, chance = bytearray(path.read_bytes()), random.Random(f"{path.name}{seed}")
    content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
    path.write_bytes(content)


HARMS = truncate, flip, Path.unlink


def follow(message, job, cli):
    """Do what the message says, and return the folder that should now hold the result."""
    advice, output, more = message.strip().rpartition("restore it, or ")[2], "out", []
    if found := re.fullmatch("move '(.*)' away and (.*)", advice):
        shutil.rmtree(found[1])
        advice = found[2]
    if found := re.match("begin a run in a new folder with --init '([^']*)'", advice):
        shutil.rmtree(output := "next", ignore_errors=True)
        more = ["--init", found[1]]
    elif advice.startswith("run the command that made it again with --overwrite"):
        more = ["--overwrite"]
    else:
        assert advice.startswith("run the command that made it again"), message
    outcome = cli(*tiny(job, output), *more)
    assert outcome.status == 0, (message, outcome.err)
    return output


@each_tiny_job
def test_every_file_truncated_flipped_or_deleted(job, finished, cli):
    """A run or a pipeline takes seconds, so there each advice is followed once for each ending."""
    out, followed = finished(job), set()
    whole = contents(out)
    for name, content in whole.items():
        for harm in HARMS:
            harm(out / name)
            told = cli("info", "out")
            assert f"'out/{name}'" in told.err, (name, harm, told.err)
            case = re.sub("'.*'", "", told.err.rpartition("; ")[2]), told.status
            case += (Path(name).suffix if told.status == 0 or job == "pipeline" else "",)
            if job in HEAVY and case in followed:
                (out / name).write_bytes(content)
                continue
            followed.add(case)
            mended = cli("info", follow(told.err, job, cli))
            assert (mended.status, mended.err) == (0, ""), (name, harm)
            if job in ("generate", "import", "label"):
                assert contents(out).items() >= whole.items()
            finished(job)


@each_tiny_job
def test_any_bit_of_a_manifest_and_any_missing_folder_is_noticed(job, finished):
    out = finished(job)
    (manifest,) = out.glob("*.json")
    whole = manifest.read_bytes()
    for seed in range(100):
        flip(manifest, seed)
        try:
            alakgo.info(out)
        except alakgo.InputError as error:
            assert f"'{manifest}' is damaged" in str(error)
        else:  # as in the last digit of a number that has more than it needs
            assert json.loads(manifest.read_bytes()) == json.loads(whole)
        manifest.write_bytes(whole)
    for folder in [path for path in out.iterdir() if path.is_dir()]:
        if folder.name not in ("records", "tensorboard"):
            folder.rename("away")
            with pytest.raises(alakgo.InputError, match=re.escape(f"'{folder}")):
                alakgo.info(out)
            Path("away").rename(folder)


@pytest.mark.parametrize("name", [path.name for path in sorted(V1.iterdir())])
def test_damage_to_what_the_first_release_stored_is_named(name, cli):
    """It kept no digest of a manifest, a record or a game's line, so flips there are not tried."""
    out = shutil.copytree(V1 / name, Path("out"))
    for file, content in contents(out).items():
        has_digest = not file.endswith((".json", ".jsonl", ".sgf"))
        for harm in HARMS if has_digest else (truncate, Path.unlink):
            harm(out / file)
            assert f"'out/{file}'" in cli("info", "out").err, (file, harm)
            (out / file).write_bytes(content)


def stop_at_second_shard(cli, monkeypatch):
    write = dataset_writer.DatasetWriter.write

    def write_one(writer, index, shard):
        if index:
            raise KeyboardInterrupt
        write(writer, index, shard)

    with monkeypatch.context() as patched:
        patched.setattr(dataset_writer.DatasetWriter, "write", write_one)
        assert cli(*tiny("generate")).status == 130


def test_a_resumed_dataset_adopts_no_changed_shard(finished, cli, monkeypatch):
    whole = contents(finished("generate", "whole"))
    for seed in range(3):
        shutil.rmtree("out", ignore_errors=True)
        stop_at_second_shard(cli, monkeypatch)
        flip(Path("out", "part-000000.parquet"), seed)
        assert cli(*tiny("generate")).status == 0
        assert contents(Path("out")) == whole


def test_a_dataset_that_the_first_release_began_keeps_its_shards(finished, cli, monkeypatch):
    whole = contents(finished("generate", "whole"))
    stop_at_second_shard(cli, monkeypatch)
    manifest, shard = Path("out", "_manifest.json"), Path("out", "part-000000.parquet")
    facts = json.loads(manifest.read_text())
    manifest.write_text(
        json.dumps({key: facts[key] for key in facts.keys() - {"journal", "checksum"}})
    )
    Path("out", "_journal.txt").unlink()
    written = shard.stat().st_mtime_ns
    assert cli(*tiny("generate")).status == 0
    assert (contents(Path("out")), shard.stat().st_mtime_ns) == (whole, written)


def test_a_manifest_s_counts_are_held_to_the_shards(finished, cli):
    manifest = alakgo.load(out := finished("generate")).manifest
    kills = [manifest["kills"][0] + 1, *manifest["kills"][1:]]
    wrong = manifest | {"rows": manifest["rows"] + 1, "kills": kills}
    (out / "_manifest.json").write_text(json.dumps(wrong))
    assert "does not count" in cli("export", "out", "-o", "rows.npz").err
    assert alakgo.load(follow(cli("info", "out").err, "generate", cli)).manifest == manifest


def test_a_lost_line_costs_a_tournament_just_that_game(finished, cli):
    file = finished("arena") / "games.jsonl"
    lines = file.read_text().splitlines(keepends=True)
    file.write_text(lines[0] + lines[2])
    follow(cli("info", "out").err, "arena", cli)
    mended = file.read_text().splitlines(keepends=True)
    assert mended[::2] == lines[::2]  # with their thinking times, so they were not played again
    assert json.loads(mended[1])["steps"] == json.loads(lines[1])["steps"]


@pytest.mark.slow
def test_a_run_goes_on_whatever_has_become_of_its_first_model(finished, cli):
    first = alakgo.load(finished("selfplay", "first")).summary()
    assert cli(*tiny("selfplay"), "--init", "first").status == 0
    assert "leave --init out" in cli(*tiny("selfplay"), "--init", "data").err
    shutil.rmtree("first")
    for more in ([], ["--init", "first"]):
        minutes = alakgo.load("out").summary()["minutes"] + 0.005
        now = cli(*tiny("selfplay"), "--minutes", minutes, *more, "--json").json
    behind = alakgo.load("out").model.card["selfplay"]
    assert behind["games"] == first["games"] + now["games"]
    assert ["--init first" in command for command in behind["commands"]] == [False, True]


@pytest.mark.slow
def test_a_log_that_cannot_be_replaced_does_not_end_a_run(finished, cli, monkeypatch):
    def refuse(path, _):
        raise PermissionError(13, "in use by another process", str(path))

    with monkeypatch.context() as patched:
        patched.setattr(run, "write_bytes", refuse)
        outcome = cli(*tiny("selfplay"))
    assert (outcome.status, "log.csv' is in use" in outcome.err) == (0, True)
    assert cli("info", follow(cli("info", "out").err, "selfplay", cli)).err == ""
