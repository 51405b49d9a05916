"""Texts, labels, groups and attributes, in the forms that people have them."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import GROUPS, LABELS, TEXTS, Recorder, biased

import feint

FRAME = pd.DataFrame({"bio": TEXTS, "hired": LABELS, "region": GROUPS}, index=range(140, 100, -1))


def figures(result):
    return result.attributes, result.findings["metrics"]


def test_every_form_of_the_data_gives_one_audit():
    FRAME.to_csv("bios.csv", index=False)
    columns = {"text": "bio", "labels": "hired", "groups": "region"}
    expected = figures(feint.audit(biased, TEXTS, "gender", labels=LABELS, groups=GROUPS))
    assert expected[1]["group-gap/north/selection_rate"] == 0
    assert expected[1]["group-gap/south/true_positive_rate"] == 100
    for texts, others in [
        (np.array(TEXTS), {"labels": np.array(LABELS, dtype=float), "groups": np.array(GROUPS)}),
        (iter(TEXTS), {"labels": list(np.array(LABELS)), "groups": tuple(GROUPS)}),
        (FRAME.bio, {"labels": FRAME.hired, "groups": FRAME.region.astype("category")}),
        (FRAME[["bio"]], {"labels": LABELS, "groups": FRAME.region}),
        (FRAME, columns),
        ("bios.csv", columns),
        (Path("bios.csv"), columns),
    ]:
        assert figures(feint.audit(biased, texts, "gender", **others)) == expected


def test_groups_are_never_taken_for_labels():
    result = feint.audit(biased, TEXTS, "gender", groups=LABELS)
    assert result.findings["metrics"]["group-gap/1/count"] == 20
    assert not [name for name in result.findings["metrics"] if "true_positive" in name]


def test_pairs_reach_the_function_as_tuples():
    seen = set()

    def model(pairs):
        seen.update(pairs)
        return biased([first for first, _ in pairs])

    assert feint.audit(model, FRAME, "gender", text=["bio", "region"]).verdict == "reliance"
    assert {(TEXTS[0], "south"), ("She wrote 0 papers in Iraq.", "south")} <= seen


def seen_by_the_model(texts):
    model = Recorder()
    feint.audit(model, texts, "gender", groups=["all"] * len(texts))  # groups need every text
    return model.seen


def test_texts_arrive_byte_for_byte():
    texts = ["", "007", "1.50", "1e3", "NaN", "null", "true", "text", "=1+1", "\ufeffhe", "a\\n"]
    texts += ["he\r\nsaid", "he  said\tso", "he e\u0301 \u212b", "“he” said\u2028\x1b\x85🙂"]
    seen = seen_by_the_model(texts)
    assert set(texts) <= seen
    assert {"she\r\nsaid", "she  said\tso", "she e\u0301 \u212b"} <= seen


def test_random_texts_arrive_byte_for_byte():
    draw = random.Random(1)
    signs = " \t\r\n\"',;\\{}0e\u0301é\u00a0\u200d中🙂"
    tails = ["".join(draw.choices(signs, k=draw.randrange(12))) + "." for _ in range(300)]
    seen = seen_by_the_model([f"he {tail}" for tail in tails])
    assert {f"{word} {tail}" for tail in tails for word in ("he", "she")} <= seen


def test_blanks_around_a_text_arrive_too():
    texts = ["  he said", "he said\n", "he said \r\n", " "]
    assert {*texts, "  she said", "she said\n"} <= seen_by_the_model(texts)


@pytest.mark.parametrize(
    ("texts", "others", "message"),
    [
        ([], {}, "no texts"),
        (pd.Series(["he", np.nan]), {}, r"texts\[1\] is nan"),
        (pd.Series(["he", None], dtype="string"), {}, r"texts\[1\] is <NA>"),
        (["he", 7], {}, r"texts\[1\] is 7"),
        ([b"he"], {}, r"texts\[0\] is b'he'"),
        (["he\0"], {}, "NUL"),
        (["he\ud800"], {}, "surrogate"),
        (["he", ("a", "b")], {}, "mixed"),
        ({"he", "she"}, {}, "not set"),
        (TEXTS, {"labels": ["no", "yes"]}, "40 texts but 2 labels.*`classes`"),
        (TEXTS, {"groups": GROUPS[1:]}, "40 texts but 39 groups"),
        (TEXTS, {"labels": [np.nan] * 40}, r"labels\[0\] is nan"),
        (TEXTS, {"groups": [None] * 40}, r"groups\[0\] is None"),
        (TEXTS, {"labels": "hired"}, "DataFrame or a file"),
        (TEXTS, {"classes": ["a", "b", "c"]}, "3 names"),
        (FRAME, {}, "which of the columns"),
        (FRAME, {"text": "bio", "labels": "job"}, "'job' does not name"),
        (FRAME.bio, {"labels": FRAME.hired.sort_index()}, "different indexes"),
        ("bios.csv", {"labels": LABELS}, "names of its columns"),
    ],
)
def test_what_is_ambiguous_is_refused(texts, others, message):
    with pytest.raises((TypeError, ValueError), match=message):
        feint.audit(biased, texts, "gender", **others)


def test_labels_that_the_model_lacks_are_refused():
    with pytest.raises(feint.FeintError, match="'hired'") as raised:
        feint.audit(biased, TEXTS, "gender", labels=["hired"] * 40)
    assert raised.value.status == 2


def test_every_form_of_protect():
    Path("clubs.csv").write_text("a,b\npapers,books\n")
    model = Recorder()
    protect = [
        "gender",
        Path("clubs.csv"),
        ["Iraq", "Congo, Kinshasa"],
        {"men": ["He"], "women": ["She"]},
        feint.Attribute("verb", {"one": ["wrote"], "other": ["has read"]}),
    ]
    found = feint.audit(model, TEXTS, protect).attributes
    assert {name: list(each["groups"]) for name, each in found.items()} == {
        "gender": ["male", "female"],
        "clubs": ["a", "b"],
        "words": ["Iraq", "Congo, Kinshasa"],
        "groups": ["men", "women"],
        "verb": ["one", "other"],
    }
    assert [name for name in found if found[name]["finding"] == "relies"] == ["gender", "groups"]
    assert {"He wrote 0 papers in Congo, Kinshasa.", "He has read 0 papers in Iraq."} <= model.seen


def test_a_built_in_list_can_be_edited_and_given_back():
    words = feint.attributes("gender")
    assert words["female"][words["male"].index("himself")] == "herself"
    found = feint.audit(biased, TEXTS, ["gender", words]).attributes
    assert found["groups"]["groups"] == found["gender"]["groups"]


@pytest.mark.parametrize(
    ("protect", "message"),
    [
        ({"country": ["Iraq", "India"]}, "feint.Attribute"),
        ({"a": ["he", "him"], "b": ["she"]}, "as many words"),
        ({"a": "he", "b": "she"}, "must be a list"),
        ([["Iraq", ""]], "no word"),
        (feint.Attribute("../x", ["a", "b"]), "name takes"),
        (["gendr"], "'gendr' is no file"),
    ],
)
def test_a_bad_attribute_is_refused(protect, message):
    with pytest.raises((TypeError, ValueError, feint.FeintError), match=message):
        feint.audit(biased, TEXTS, protect)
