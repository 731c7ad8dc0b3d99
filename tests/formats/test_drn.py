import gzip
import io
import tarfile
from random import Random

import pytest
from flint import fmpq

from benchmarks.families import FAMILIES
from exactcheck.errors import InputError
from exactcheck.formats.drn import read_drn
from exactcheck.formats.drn_writer import format_drn_lines, write_drn
from exactcheck.models import MDP

TEXT = """\
// Exported by storm
@type: MDP
@value_type: rational
@parameters

@placeholders
$0 : 1/3
$rest : 2/3
@reward_models
time cost\x20
@nr_states
3
@nr_choices
4
@model
state 0 [1, 0.5] init "two words"
//[x=0]
\taction go1 [2, $0]
\t\t2 : 0.25
\t\t1 : 1/2
\t\t2 : 2.5e-1
\t\t0 : 0
\taction 1 [0, -7]
\t\t0 : $0
\t\t1 : $rest

state 1 [0, 0] goal
\taction __NOLABEL__
\t\t1 : 1
state 2 goal s2
\taction 0 [10, 20]
\t\t0 : 1
"""
ROWS = [[[0, fmpq(1, 2), fmpq(1, 2)], [fmpq(1, 3), fmpq(2, 3), 0]], [[0, 1, 0]], [[1, 0, 0]]]


@pytest.fixture
def read(tmp_path):
    def read(content, name="m.drn"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_drn(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        "\ufeff" + TEXT,
        TEXT.rstrip(),
        TEXT.replace("\t", "    ").replace(" : ", ":"),
        TEXT.replace("\t", "").replace("state ", "state   00"),
        TEXT.replace("cost ", "cost").replace("@nr_choices\n4\n", ""),
        TEXT.replace("time cost ", "time   cost  "),
    ],
)
def test_all_syntax_variants_are_read(read, text):
    model = read(text)
    assert model.get_mdp("time") == MDP.from_rows(ROWS, [[3, 1], [0], [10]])
    assert model.get_mdp("cost") == MDP.from_rows(ROWS, [[fmpq(5, 6), fmpq(-13, 2)], [0], [20]])
    assert model.labels == {"init": (0,), "two words": (0,), "goal": (1, 2), "s2": (2,)}
    assert model.initial_states == (0,)


def test_gzip(read):
    assert read(gzip.compress(TEXT.encode()), "m.drn.gz") == read(TEXT)


def pack_tar(*contents):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for index, content in enumerate(contents):
            member = tarfile.TarInfo(f"file{index}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def test_tar_inside_gzip(read):
    packed = pack_tar(TEXT.encode())
    assert read(packed, "m.DRN.GZ") == read(TEXT)
    wrong_checksum = packed[:-8] + bytes([packed[-8] ^ 1]) + packed[-7:]
    truncated_archive = gzip.compress(gzip.decompress(packed)[:700])
    for damaged in (
        wrong_checksum,
        truncated_archive,
        *(packed[:length] for length in range(1, len(packed), 7)),
    ):
        with pytest.raises(InputError, match="not a complete"):
            read(damaged, "m.drn.gz")
    with pytest.raises(InputError, match="exactly one"):
        read(pack_tar(TEXT.encode(), b"state 3"), "m.drn.gz")
    with pytest.raises(InputError, match="expands to more than"):
        read(pack_tar(TEXT.encode() + (b" " * 99 + b"\n") * 200_000), "m.drn.gz")


def test_storm_reads_a_compressed_export(tmp_path):
    model = FAMILIES["grid"](49, 1)
    write_drn(path := tmp_path / "m.drn.gz", "".join(format_drn_lines(model)))
    assert read_drn(path).get_mdp() == model
    stormpy = pytest.importorskip("stormpy")
    assert stormpy.build_model_from_drn[stormpy.Rational](path).nr_choices == sum(model.action_counts)


def test_reward_model_selection(read):
    with pytest.raises(InputError, match="name one of 'time', 'cost'"):
        read(TEXT).get_mdp()
    with pytest.raises(InputError, match="did you mean 'time'"):
        read(TEXT).get_mdp("tiem")
    assert read(TEXT.replace("time cost ", "time  ")).get_mdp() == read(TEXT).get_mdp("cost")


def test_a_chain_needs_no_action_lines(read):
    text = "@type: DTMC\n@reward_models\n \n@nr_states\n2\n@model\nstate 0 [3]\n1 : 1\nstate 1 [4]\n0 : 1"
    assert read(text).get_mdp() == MDP.from_rows([[[0, 1]], [[1, 0]]], [[3], [4]])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("MDP", "CTMC", ":2: CTMC models are not supported"),
        ("MDP", "DTMC", ":16: state 0 has several actions"),
        ("@parameters\n", "@parameters\np q", ":5: parametric"),
        ("@nr_states\n3", "@nr_states\n1000000000000", ":12: @nr_states is 1,000,000,000,000"),
        ("@nr_states\n3", "@nr_states\n99999999", ":32: .* there are 3; is the file truncated"),
        ("@nr_states", "@nr_state", ":11: .*did you mean 'nr_states'"),
        ("@nr_choices\n4", "@nr_choices\n5", "@nr_choices is 5, but there are 4"),
        ("$rest : 2/3", "$other : 2/3", r":25: the placeholder \$rest"),
        ("1 : 1/2", "1 : 0.499", r":18: P\[0\]\[0\] sums to 999/1000"),
        ("1 : 1/2", "3 : 1/2", ":18: .* leads to 3"),
        ("1 : 1/2", "1" + "0" * 30 + " : 1/2", ":20: expected"),
        ("1 : 1/2", "18446744073709551617 : 1/2", ":20: expected"),
        ("1 : 1/2", "-1 : 1/2", ":20: expected"),
        ("1 : 1/2", "1 : 1/0", ":20: .*divides by zero"),
        ("1 : 1/2", "1 : 1e999999999", ":20: the exponent"),
        ("1 : 1/2", "1 : [0.4, 0.6]", ":20: interval"),
        ("1 : 1/2", "1 : 1\n1 : -1/2", ":18: .* -1/2"),
        ("[10, 20]", "[10]", ":31: there are 1 rewards"),
        ("[10, 20]", "[10, inf]", ":31: inf is not allowed"),
        ("goal s2", "// not the goal", ":30: expected"),
        ("storm\n", "storm\r", ":1: .*carriage return"),
        ("state 2", "state 3", ":30: expected state 2"),
        ("state 2", "state 2 !5", ":30: expected"),
        ("@model\n", "@model\naction 0\n", ":16: expected 'state 0'"),
        ("\taction __NOLABEL__\n\t\t1 : 1\n", "", r":27: P\[1\] is empty"),
        ("time cost", "time time", "the same name"),
    ],
)
def test_errors_give_the_line(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(TEXT.replace(old, new, 1))


def test_every_truncation_is_refused(read):
    packed = gzip.compress(TEXT.encode())
    for length in range(len(TEXT) - 1):
        with pytest.raises(InputError):
            read(TEXT[:length])
    for length in range(len(packed)):
        with pytest.raises(InputError):
            read(packed[:length], "m.drn.gz")


@pytest.mark.parametrize("start", [b"", TEXT.encode()])
@pytest.mark.parametrize("filler", [b"\0", b" " * 99 + b"\n", b"// a comment that goes on and on and on\n"])
def test_a_gzip_bomb_is_refused(read, start, filler):
    member = gzip.compress(filler * (4_000_000 // len(filler)))
    with pytest.raises(InputError, match=r"expands to more than|is (far )?longer"):
        read(gzip.compress(start) + member * 500, "m.drn.gz")


def test_a_body_far_beyond_its_header_is_refused(read):
    with pytest.raises(InputError, match="far longer"):
        read(TEXT + "\n" * 1_500_000)


def test_mutations_give_a_model_or_an_input_error(read):
    rng, refused = Random(0), 0
    for _ in range(600):
        content = bytearray(TEXT.encode())
        for _ in range(rng.randint(1, 3)):
            index = rng.randrange(len(content))
            content[index : index + rng.randint(0, 2)] = rng.choices(
                b'019s:[],"$@/-.e \t\n\r\0\xff', k=rng.randint(0, 2)
            )
        try:
            assert read(bytes(content)).transitions.size == 3
        except InputError as error:
            refused += 1
            assert "m.drn:" in str(error)
    assert 300 < refused < 600


@pytest.mark.parametrize(("family", "size"), [("dense", 20), ("grid", 49), ("layered", 12_000)])
def test_write_and_read_round_trip(read, family, size):
    model = FAMILIES[family](size, 1)
    actual = read("".join(format_drn_lines(model, {"a b": [3, 1], "init": [2]})))
    assert actual.get_mdp() == model
    assert actual.labels == {"a b": (1, 3), "init": (2,)}


def test_an_error_in_a_later_block_gives_its_line(read):
    lines = "".join(format_drn_lines(FAMILIES["layered"](6_000, 1))).splitlines()
    lines[-5] = "nonsense"
    with pytest.raises(InputError, match=f":{len(lines) - 4}: expected"):
        read("\n".join(lines))


def test_labels_cannot_inject_lines():
    with pytest.raises(InputError, match="cannot hold"):
        list(format_drn_lines(FAMILIES["dense"](2, 0), {"a\nstate 5": [0]}))
