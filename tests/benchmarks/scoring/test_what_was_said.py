"""Records, exported languages and other people's files are all measured as what was said."""

import csv
import itertools
import json

import numpy as np
import openpyxl
import pytest

import emcomm_envs
from emcomm_benchmarks.cli import main
from emcomm_benchmarks.leaderboard.entries import read_entry
from emcomm_benchmarks.leaderboard.languages import drawing_topsims, pictures_of
from emcomm_benchmarks.runs.records import RESULTS, read_json
from emcomm_benchmarks.scoring import symbols
from emcomm_benchmarks.scoring.language_files import read_language
from emcomm_benchmarks.scoring.language_files.export import as_json_lines
from emcomm_benchmarks.scoring.protocol import rounded
from emcomm_envs import metrics

GRID = np.array(list(itertools.product(range(4), repeat=2)))
ONE_HOT = np.eye(4)[GRID]
PERFECT = GRID + np.array([1, 5])
COUNTS = [[1] * a + [2] * b for a, b in GRID]
PADDED = np.array([message + [0] * (7 - len(message)) for message in COUNTS])
LEFTOVER = np.column_stack([PERFECT, [0] * 16, np.random.default_rng(0).integers(9, size=(16, 3))])


@pytest.fixture(autouse=True)
def few_shuffles(monkeypatch):
    monkeypatch.setattr(symbols, "PERMUTATIONS", 2)


@pytest.fixture
def measured(tmp_path):
    def analyze(path, *options):
        out = tmp_path / "table.csv"
        assert main(["analyze", str(path), *options, "--out", str(out), "--overwrite"]) == 0
        with out.open(encoding="utf-8") as file:
            return {row["measure"]: float(row["value"] or "nan") for row in csv.DictReader(file)}

    return analyze


@pytest.fixture
def refusal(capsys):
    def analyze(path, *options):
        assert main(["analyze", str(path), *options]) == 1
        return capsys.readouterr().err

    return analyze


@pytest.fixture
def table(tmp_path):
    def write(messages, **columns):
        columns = columns or {"size": GRID[:, 0], "shape": GRID[:, 1]}
        with (tmp_path / "said.csv").open("w", newline="", encoding="utf-8") as file:
            rows = zip(map(spaced, messages), *columns.values(), strict=True)
            csv.writer(file).writerows([["message", *columns], *rows])
        return tmp_path / "said.csv"

    return write


def spaced(row):
    return row if isinstance(row, str) else " ".join(map(str, row))


def scripted_scores(**options):
    game = emcomm_envs.make_game("emcomm/attributes-v0", **options)
    messages, bins = emcomm_envs.language(game, emcomm_envs.scripted(game))
    return symbols.score_in_game(game, game.channel, messages, bins)["scores"]


def test_a_discrimination_game_is_scored_on_the_right_referents():
    scores = scripted_scores(task="discrimination")
    assert (scores["posdis"], scores["topsim"]) == pytest.approx((1, 1))


def test_the_board_shows_only_drawings_that_stand_under_their_own_referents():
    entry = read_entry(RESULTS / "greg-onehot-ppo.json")
    assert len(drawing_topsims(entry)) == 5 and pictures_of(entry).signs
    for run in entry.record["runs"]:
        # Agents that tell all five features apart cannot have one drawing for two of them.
        assert run["scores"]["train_accuracy"] == 1
        assert len(np.unique(run["language"]["lexicons"][0], axis=0)) == 5
        del run["language"]["meanings"]  # as release 0.1.0 stored it
    assert not drawing_topsims(entry) and not pictures_of(entry).signs


@pytest.mark.parametrize("senders", [1, 2])
def test_a_run_with_an_end_symbol_and_its_export_count_no_padding(senders, measured, tmp_path):
    options = {"n_attributes": 2, "n_values": 4, "views": "whole", "senders_per_scene": senders}
    game = emcomm_envs.make_game("emcomm/attributes-v0", max_len=7, eos=0, **options)

    def speak(observations, counted):
        view = game.unflatten("sender_0", observations)["view"]
        counts = view.reshape(-1, 2, 4).argmax(axis=2) * counted
        return [([1] * a + [2] * b + [0] + [1] * 6)[:7] for a, b in counts]

    parts = [[1, 1]] if senders == 1 else [[1, 0], [0, 1]]
    policies = {f"sender_{i}": lambda x, part=part: speak(x, part) for i, part in enumerate(parts)}
    messages, bins = emcomm_envs.language(game, policies)
    scores = symbols.score_in_game(game, game.channel, messages, bins)["scores"]
    assert scores["bosdis"] == pytest.approx(1) and "topsim" not in scores

    guessing = {"receiver_0": lambda x: np.zeros((len(x), 2), int)}
    (tmp_path / "said.jsonl").write_bytes(as_json_lines(game, policies | guessing))
    found = measured(tmp_path / "said.jsonl")
    for name in ("posdis", "posdis_eq2", "bosdis", "specialisation", "topsim_edit", "entropy"):
        assert found[name] == pytest.approx(scores[name], abs=1e-6), name


@pytest.mark.parametrize(("name", "ordered"), [("attributes", True), ("task_and_talk", False)])
def test_an_export_gets_a_manhattan_topsim_only_where_its_record_does(name, ordered, tmp_path):
    game, path = emcomm_envs.make_game(f"emcomm/{name}-v0"), tmp_path / "said.jsonl"
    policies = emcomm_envs.scripted(game)
    scored = symbols.score_in_game(game, game.channel, *emcomm_envs.language(game, policies))
    path.write_bytes(as_json_lines(game, policies))
    assert read_language(path).ordered == ("topsim_manhattan" in scored["scores"]) == ordered
    assert not read_language(path, classes=game.world.labels.attributes[:1]).ordered


def test_messages_too_long_for_the_edit_distance_still_get_their_other_scores():
    messages = np.hstack([np.ones((16, 1_000), int), PADDED])
    scores = symbols.score_language(messages, GRID, "ab", 1, eos=0)["scores"]
    assert np.isnan(scores["topsim_edit"]) and scores["bosdis"] == pytest.approx(1)


@pytest.mark.parametrize("path", sorted(RESULTS.glob("zipf-*.json")), ids=lambda path: path.stem)
def test_a_record_that_holds_its_whole_lexicon_states_that_lexicons_scores(path):
    record = read_json(path)
    game = emcomm_envs.make_game("emcomm/zipf-v0", **record["train_options"])
    for run in record["runs"]:
        bins, messages, _ = map(np.array, zip(*run["language"]["lexicon"], strict=True))
        scored = rounded(symbols.score_in_game(game, game.channel, messages, bins))
        stated = {k: v for k, v in run["scores"].items() if "accuracy" not in k and k != "score"}
        assert stated == scored["scores"]
        assert run["language"]["mutual_information"] == scored["language"]["mutual_information"]


def test_ragged_messages_get_the_edit_distance_and_its_label(table, measured, capsys):
    found = measured(table(COUNTS))
    assert found["bosdis"] == 1 and "topsim" not in found
    assert found["topsim_edit"] == pytest.approx(metrics.topsim(COUNTS, GRID, "edit"), abs=1e-6)
    shown = capsys.readouterr().out
    assert "TopSim, edit distance" in shown and "2 symbols" in shown


@pytest.mark.parametrize(
    ("messages", "eos", "score"),
    [
        (LEFTOVER, "0", "posdis"),
        (PADDED, "0", "bosdis"),
        (np.where(PADDED, PADDED, -1)[:, :6], "-1", "bosdis"),
        (np.array(["_", "ba", "du"])[PADDED], "_", "bosdis"),
        ([[*message, 9] for message in COUNTS], "9", "bosdis"),
    ],
    ids=["leftovers", "zeros", "negative", "words", "ragged"],
)
def test_what_may_be_an_end_symbol_is_asked_about(messages, eos, score, table, measured, refusal):
    path = table(messages)
    assert f"--eos {eos} or --eos none" in refusal(path)
    told = measured(path, "--eos", eos)
    assert told[score] == 1 and told != measured(path, "--eos", "none")


def test_words_that_name_the_end_are_read_as_it(table, measured, refusal):
    path = table([[*x, "<eos>", *["<pad>"] * (6 - len(x))] for x in COUNTS])
    assert measured(path)["bosdis"] == 1
    assert "no message has the symbol 'stop'" in refusal(path, "--eos", "stop")


@pytest.mark.parametrize("messages", [GRID, np.repeat(PERFECT, 2, axis=1)], ids=["0", "doubled"])
def test_ordinary_symbols_are_not_asked_about(messages, table, measured):
    assert measured(table(messages))["posdis"] == 1


def test_unspaced_words_are_letters_or_symbols_as_the_user_says(table, measured, refusal):
    path = table(["k" * (a + 1) + "é" * b for a, b in GRID])
    assert "--symbols words or --symbols letters" in refusal(path)
    assert measured(path, "--symbols", "letters")["bosdis"] == 1
    assert measured(path, "--symbols", "words")["posdis"] == 0


@pytest.mark.parametrize(
    "written",
    [
        "tensor({}, device='cuda:0')".format,
        lambda row: str(list(np.array(row))),
        lambda row: str(np.array(row, float)),
        lambda row: str([f"w{x}" for x in row]),
        lambda row: str(np.eye(9)[row]),
        lambda row: spaced(np.eye(9)[row].ravel()),
    ],
)
def test_messages_as_python_prints_them(written, table):
    found = read_language(table(map(written, PERFECT.tolist())))
    assert metrics.mutual_information(found.messages, found.bins).tolist() == [[2, 0], [0, 2]]


def test_bits_that_may_be_one_hot_are_asked_about(table, measured, refusal):
    path = table(ONE_HOT.reshape(16, 8).astype(int))
    assert "--symbols one-hot or --symbols words" in refusal(path)
    assert "mutual_information/2/size" not in measured(path, "--symbols", "one-hot")
    assert "not one-hot" in refusal(table(PERFECT), "--symbols", "one-hot")


def test_one_hot_attributes_are_read_as_their_argmax(table, measured, tmp_path):
    dummies = {f"colour_{name}": ONE_HOT[:, 0, i] for i, name in enumerate("rgbk")}
    assert measured(table(PERFECT, **dummies, size=GRID[:, 1]))["posdis"] == 1
    for attributes in (ONE_HOT, ONE_HOT.reshape(16, 8)):
        np.savez(tmp_path / "said.npz", messages=np.eye(9)[PERFECT], attributes=attributes)
        rows = zip(PERFECT.tolist(), attributes.tolist(), strict=True)
        lines = (json.dumps({"message": said, "attributes": meant}) for said, meant in rows)
        (tmp_path / "said.jsonl").write_text("\n".join(lines))
        for name in ("said.npz", "said.jsonl"):
            assert np.array_equal(read_language(tmp_path / name).bins, GRID)
            assert measured(tmp_path / name)["posdis"] == 1


@pytest.mark.parametrize("ids", [{"file": [f"{i}.png" for i in range(16)]}, {"id": range(16)}])
def test_file_names_and_ids_are_no_attributes(ids, table, measured, capsys):
    assert measured(table(PERFECT, **ids, size=GRID[:, 0], shape=GRID[:, 1]))["posdis"] == 1
    assert f"only name the rows: {next(iter(ids))}" in capsys.readouterr().out


def test_a_constant_column_is_no_second_attribute(table, measured):
    assert np.isnan(measured(table(PERFECT, size=GRID[:, 0], remarks=["ok"] * 16))["posdis"])


def test_columns_get_their_levels_as_in_a_world(table, refusal):
    codes = np.arange(60) % 20
    path = table(codes[:, None] % [3, 5], kind=codes, thing=100 * codes)
    assert "classes" in refusal(path)
    assert read_language(path, classes=["Thing"]).bins.max(axis=0).tolist() == [19, 19]
    assert read_language(path, quantities=["thing"]).bins.max(axis=0).tolist() == [19, 4]


def test_words_have_no_manhattan_distance(table, measured):
    found = measured(table(PERFECT, size=GRID[:, 0], hue=np.array([*"rgbk"])[GRID[:, 1]]))
    assert found["topsim"] == 1 and "topsim_manhattan" not in found


@pytest.mark.parametrize(
    "fields",
    [
        {"message": np.column_stack([LEFTOVER, [0] * 16]), "message_length": None},
        {"message": np.eye(9)[np.column_stack([LEFTOVER, [0] * 16])], "labels": None},
        {"message": LEFTOVER, "message_length": np.full(16, 3)},
        {"message": GRID, "message_length": np.ones(16)},
    ],
    ids=["reinforce", "gumbel", "lengths", "fixed"],
)
def test_the_fields_of_an_egg_interaction_are_read(fields, measured, tmp_path):
    others = {"labels": np.zeros(16), "receiver_input": None, "aux": {"acc": 1}}
    np.savez(tmp_path / "egg.npz", sender_input=ONE_HOT.reshape(16, 8), **others | fields)
    found = measured(tmp_path / "egg.npz")
    assert (found["posdis"], found["topsim"], found["entropy"]) == (1, 1, 4)


def test_an_input_of_pictures_points_to_the_labels(measured, refusal, tmp_path):
    path = tmp_path / "egg.npz"
    np.savez(path, sender_input=np.ones((16, 3, 3)), labels=GRID, message=PERFECT)
    assert "--columns labels" in refusal(path)
    assert measured(path, "--columns", "labels")["posdis"] == 1


@pytest.mark.parametrize(
    ("header", "mark", "label"),
    [("", " ", ";1"), ("", ",", ""), ("input;message;output\n", " ", "")],
)
def test_eggs_dump_is_read(header, mark, label, measured, tmp_path):
    rows = zip(ONE_HOT.reshape(16, 8), COUNTS, strict=True)
    lines = [f"{spaced(x)};{spaced([*said, 0])};3{label}\n".replace(" ", mark) for x, said in rows]
    (tmp_path / "out.txt").write_text(header + "".join(lines))
    found = measured(tmp_path / "out.txt")
    assert found["bosdis"] == 1
    assert found["topsim_edit"] == pytest.approx(metrics.topsim(COUNTS, GRID), abs=1e-6)


def test_a_workbook_is_read(measured, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Message", "Size", "Shape"])
    for message, (size, shape) in zip(PERFECT, GRID.tolist(), strict=True):
        book.active.append([spaced(message), size / 2, shape])
    book.save(tmp_path / "said.xlsx")
    assert measured(tmp_path / "said.xlsx")["posdis"] == 1


def test_the_table_replaces_no_file_unasked_and_holds_no_formula(table, refusal, tmp_path):
    path, out = table(PERFECT, **{"=1+1": GRID[:, 0], "b": GRID[:, 1]}), tmp_path / "table.csv"
    assert main(["analyze", str(path), "--out", str(out)]) == 0
    assert "\nmutual_information/0/=1+1,2.0,\n" in out.read_text()
    assert "--overwrite" in refusal(path, "--out", str(out))
    assert "the file to measure" in refusal(path, "--out", str(path), "--overwrite")


@pytest.mark.parametrize("mark", "-|_")
def test_numbers_joined_by_a_mark_are_symbols(mark, table):
    joined = read_language(table([f"{a}{mark}{b}" for a, b in 3 * PERFECT]))
    assert joined.messages.tolist() == read_language(table(3 * PERFECT)).messages.tolist()


def test_an_abridged_array_is_refused(table, refusal):
    printed = [np.array2string(np.repeat(row, 5), threshold=6) for row in PERFECT]
    assert "row 2: '[1 1 1 ... 5 5 5]' is an array that was printed" in refusal(table(printed))


def test_digits_that_lost_their_leading_zeros_are_refused(table, refusal, measured):
    digits = [f"{a}{b}" for a, b in GRID]
    assert measured(table(digits), "--symbols", "letters")["posdis"] == pytest.approx(1)
    assert "012 into 12" in refusal(table([str(int(x)) for x in digits]), "--symbols", "letters")
    ended = table(["1" * a + "2" * b + "0" for a, b in GRID])
    assert measured(ended, "--symbols", "letters", "--eos", "0")["bosdis"] == pytest.approx(1)


def test_lengths_beside_the_messages_end_them(tmp_path, measured):
    messages = np.delete(LEFTOVER, 2, axis=1)
    np.savez(tmp_path / "said.npz", messages=messages, attributes=GRID, lengths=[2] * 16)
    assert measured(tmp_path / "said.npz")["posdis"] == pytest.approx(1)


@pytest.mark.parametrize("cell", ["Total", "NA"])
def test_a_total_or_a_missing_value_is_no_message(cell, table, refusal):
    assert f"row 17: '{cell}' is no message" in refusal(table([*PERFECT[:-1], cell]))
    assert len(read_language(table([*["ba du"] * 15, cell]), eos="none").messages) == 16


@pytest.mark.parametrize(("name", "ordered"), [("attributes", True), ("task_and_talk", False)])
def test_classes_have_no_manhattan_distance(name, ordered):
    game = emcomm_envs.make_game(f"emcomm/{name}-v0")
    spoken = emcomm_envs.language(game, emcomm_envs.scripted(game))
    scores = symbols.score_in_game(game, game.channel, *spoken)["scores"]
    assert ("topsim_manhattan" in scores) == ordered
