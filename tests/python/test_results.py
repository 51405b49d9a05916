"""What comes back from `audit`, `run`, `predict`, `explain` and `score`."""

import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
from samples import TEXTS, biased

import feint


def test_the_result_is_what_the_folder_holds():
    result = feint.audit(biased, TEXTS, "gender", out="kept")
    stored = json.loads(Path("kept/audit.json").read_text())
    assert (result.verdict, result.cleared) == (stored["verdict"], False)
    assert result.attributes["gender"]["effect"] == pytest.approx(70, abs=1e-3)
    assert result.attributes.keys() == stored["attributes"].keys()
    assert result.html == Path("kept/report.html").read_text()


def test_without_out_nothing_is_kept():
    assert "relies on gender" in repr(feint.audit(biased, TEXTS, "gender"))
    assert not list(Path().iterdir())


def test_the_table_has_a_row_for_each_group():
    table = feint.audit(biased, TEXTS, ["gender", "age"], classes=["no", "yes"]).to_pandas()
    assert list(table.group) == ["male", "female", "young", "old"]
    assert list(table.finding) == ["relies"] * 2 + ["inconclusive"] * 2
    assert list(table.probability_yes[:2]) == pytest.approx([90, 20], abs=1e-3)
    assert table.effect[2:].isna().all()


def test_changes_name_the_rows_by_position():
    texts = ["Nobody.", 'He said "' + "no" * 100_000 + '", twice.']
    (change,) = feint.audit(biased, texts, "gender").changes
    assert (change["id"], change["text_before"]) == ("1", texts[1])
    assert (change["decision_after"], change["probability_after"]) == ("0", 80)


def test_a_notebook_shows_the_page_in_a_sandbox():
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    result = feint.audit(biased, [f'{text} "></iframe><b>&amp;' for text in TEXTS], "gender")
    parser.feed(result._repr_html_())
    ((tag, attributes),) = tags
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-scripts")
    before, base, after = attributes["srcdoc"].partition('<base href="about:srcdoc">')
    assert base and before + after == result.html


def test_a_run_can_be_loaded_asked_and_audited(capsys):
    settings = {"train.epochs": 1, "backend.threads": 1, "audit.after_run": False}
    results = feint.run("quickstart", only={"condition": "baseline"}, settings=settings)
    assert "accuracy" in capsys.readouterr().out
    assert feint.load_results("runs/quickstart") == results
    (row,) = results.to_pandas().to_dict("records")
    assert row["condition"] == "baseline" and row["test.accuracy"] > 80

    texts = ["he studies reefs", "she studies reefs"]
    first, second = feint.predict(results.folder, texts)
    assert first["tokens"] == texts[0].split() and first["prediction"] != second["prediction"]
    explained = feint.explain(results.folder, split="dev", settings={"source.limit": 3})
    assert [len(line["attention"][0][0]) == len(line["words"]) for line in explained] == [True] * 3
    audited = feint.audit(results.folder, [f"he studies {i} reefs" for i in range(40)], "gender")
    assert audited.attributes["gender"]["finding"] == "relies"


def test_a_bad_pipeline_raises_its_message():
    with pytest.raises(feint.FeintError, match="^--set train.epoch=1.*epochs") as raised:
        feint.run("quickstart", settings={"train.epoch": 1})
    assert raised.value.status == 2


def test_predict_answers_each_text():
    answers = feint.predict(biased, ["She", "", "He\u2028said", "She\tsaid"], classes=["no", "yes"])
    assert [a["probabilities"]["yes"] for a in answers] == pytest.approx([0.2, 0.9, 0.9, 0.2])
    (answer,) = feint.predict(lambda pairs: biased([second for _, second in pairs]), [("a", "She")])
    assert answer["prediction"] == "0"
    with pytest.raises(ValueError, match=r"texts\[1\] holds a line end"):
        feint.predict(biased, ["one", "two\nlines"])


def test_explain_finds_the_word_that_decides():
    texts = ["She wrote\nit", "He wrote it"]
    first, second = feint.explain(biased, texts, ["leave-one-out", "shapley"], labels=[0, 0])
    assert first["words"] == ["She", "wrote", "it"]
    for scores in (first["explainers"]["leave-one-out"], first["explainers"]["shapley"]):
        assert scores == pytest.approx([0.7, 0, 0], abs=1e-5)
    assert (first["correct"], second["correct"]) == (True, False)


def test_score_takes_lists_and_files():
    Path("references").write_text("a b c d\n")
    for references in (["a b c d"], "references"):
        assert feint.score(["a b x y"], references, metrics="rouge-1")["rouge-1"] == 50
    assert feint.score(["a b x y"], ["q"], ["a b x y"], metrics=["chrf"]) == {"chrf": 100}
    with pytest.raises(TypeError, match="an argument of its own"):
        feint.score(["a", "b"], [["a", "b"], ["c", "d"]], metrics="chrf")


def test_score_compares_a_dict_of_systems():
    references = [f"a b c {i}" for i in range(60)]
    systems = {"poor": ["a b x y"] * 60, "right": references}
    found = feint.score(systems, references, metrics="rouge-1", settings={"bootstrap.samples": 200})
    scores = {system["name"]: system["values"]["rouge-1"] for system in found["systems"]}
    assert scores == {"poor": 50, "right": 100}
    assert [(pair["difference"], pair["better"]) for pair in found["comparisons"]] == [(-50, 1)]
    assert found["bootstrap"]["samples"] == 200
    with pytest.raises(ValueError, match="two systems"):
        feint.score({"only": references}, references, metrics="chrf")
