import json

import numpy as np
import pytest
import soundfile

from tests.material import RATE, in_turn, phrase


def test_the_claims_without_ratings(earwise_command, tmp_path):
    done = earwise_command("reproduce", "intrusiveness", "--json", "--figures", "out")
    claims = {claim["id"]: claim for claim in json.loads(done.stdout)}
    assert {tuple(claim) for claim in claims.values()} == {
        ("id", "claim", "published", "measured", "holds")
    }
    assert {name: claim["holds"] for name, claim in claims.items()} == {
        "linear-in-db": True,
        "white-is-worst": True,
        "strong-first": True,
        "weighting-curve": True,
        "bandwidth": True,
        "dictionary": False,
        "tracks-ratings": None,
        "beats-level-and-loudness": None,
    }
    assert len(list((tmp_path / "out").glob("*.png"))) == 6


def test_a_users_own_ratings_give_the_comparison(earwise_command, tmp_path):
    lines = ["path,rating,ci95,set"]
    for n, noise_db in enumerate(np.linspace(-70, -30, 8)):
        soundfile.write(
            tmp_path / f"{n}.wav", in_turn([phrase("john")], noise_db)[0], RATE, "FLOAT"
        )
        lines.append(f"{n}.wav,{5 - n / 2 + 0.2 * (-1) ** n},0.1,[mine]")
    (tmp_path / "r.csv").write_text("\n".join(lines))
    shown = earwise_command("reproduce", "intrusiveness", "--ratings", "r.csv").stdout
    assert "tracks-ratings: holds" in shown
    assert "beats-level-and-loudness: does not hold" in shown
    assert "[mine]: 8 clips" in shown


def test_the_claims_about_reverberation(earwise_command, tmp_path):
    done = earwise_command("reproduce", "reverberation", "--json", "--figures", "out")
    failing = {claim["id"] for claim in json.loads(done.stdout) if not claim["holds"]}
    # Single boundaries jump from end to end with rounding, so the reversed means are not pinned.
    assert failing - {"reversal-abolishes", "reversal-abolishes-by-tails"} == {
        "ratio-values",
        "selection-fits",
    }
    assert {path.stem for path in tmp_path.glob("out/*.png")} == {
        "near-far-rise",
        "mismatch-confuses",
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.wav,v,c,sir,a glorbix sir", "line 2: The word 'glorbix' is not in"),
        ("a.wav,v,c,purr,a purr", "line 2: word must be one of"),
        ("b.wav,v,c,sir,a sir", "no recording 'b.wav'"),
        ("a.wav,v,c,sir,a sir", "two voices or more"),
    ],
)
def test_faults_in_a_users_utterances(earwise_command, tmp_path, rows, message):
    soundfile.write(tmp_path / "a.wav", phrase("john"), RATE)
    (tmp_path / "index.csv").write_text(f"file,voice,context,word,text\n{rows}")
    done = earwise_command("reproduce", "reverberation", "--utterances", ".")
    assert (done.exit_code, message in done.stderr) == (1, True)


def test_the_claims_about_adaptation(earwise_command, tmp_path):
    done = earwise_command("reproduce", "adaptation", "--json", "--figures", "out")
    holding = {claim["id"] for claim in json.loads(done.stdout) if claim["holds"]}
    assert holding >= {
        "fixed-point",
        "slow-rates-gain",
        "downward-gains-more",
        "classes-move-apart",
        "d-prime-rises",
        "spread-shrinks",
    }
    assert len(list(tmp_path.glob("out/*.png"))) == 3


def test_the_claims_about_separation(earwise_command, tmp_path):
    claims = json.loads(
        earwise_command("reproduce", "separation", "--json", "--figures", "out").stdout
    )
    assert len(claims) == 7
    assert all(claim["holds"] for claim in claims)
    assert {path.stem for path in tmp_path.glob("out/*.png")} == {
        "sparseness",
        "context",
        "expectation",
    }


def test_the_claims_about_the_brain(earwise_command, tmp_path):
    done = earwise_command("reproduce", "brain", "--json", "--figures", "out")
    holds = {claim["id"]: claim["holds"] for claim in json.loads(done.stdout)}
    assert all(holds[name] for name in ("planted-recovered", "layers-recovered", "null-controlled"))
    assert holds["bottleneck-clusters"]
    assert holds["hidden-layers-fit-best"] is None
    assert len(list(tmp_path.glob("out/*.png"))) == 3
