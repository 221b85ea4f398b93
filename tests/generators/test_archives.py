"""A suite in one zip file."""

import random
import shutil
import zipfile

import pytest
from support import ROOT, cli, files_of, outcomes

import tosa_conformance as tosa
from tosa_conformance.suite.archive import Deflated, list_members, new_archive, read_member
from tosa_conformance.suite.index import load_suite

SOME = ("--tier", "smoke", "--op", "transpose,exp,variable,const", "--mlir")


@pytest.fixture
def archive(tmp_path):
    tosa.generate(tmp_path / "a süite.ZIP", tosa.Selection(["exp/basic", "reverse/bad_axis"]))
    return tmp_path / "a süite.ZIP"


def test_it_unzips_to_the_folder_and_does_not_depend_on_jobs(tmp_path):
    for name, jobs in ("folder", 1), ("one.zip", 1), ("two.zip", 2):
        cli("generate", *SOME, "-j", jobs, "-o", tmp_path / name)
    assert (tmp_path / "one.zip").read_bytes() == (tmp_path / "two.zip").read_bytes()
    shutil.unpack_archive(tmp_path / "one.zip", tmp_path / "unzipped")
    assert files_of(tmp_path / "unzipped") == files_of(tmp_path / "folder")


def test_shards_of_the_zip_and_of_its_folder_merge(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "folder", "zip")
    for number, suite in enumerate([archive, tmp_path / "folder"], start=1):
        cli(
            "verify", "--suite", suite, "--shard", f"{number}/2", "--report", tmp_path / f"{number}"
        )
    cli("report", tmp_path / "1", tmp_path / "2", "-o", tmp_path / "all")
    assert list(outcomes(tmp_path / "all").values()) == ["pass"] * len(load_suite(archive).cases)


def test_a_folder_of_an_earlier_release_may_be_zipped_by_hand(tmp_path):
    made = shutil.make_archive(tmp_path / "old", "zip", ROOT / "tests/data/format-1", "suite")
    assert "3 cases: 3 pass" in cli("verify", "--suite", made)


def test_the_zip_of_format_2_still_opens():
    suite = ["--suite", ROOT / "tests/data/format-2/suite.zip"]
    assert "2 cases: 2 pass" in cli("verify", *suite)
    assert "2 cases: 2 wrong" in cli(
        "verify", *suite, "--backend", f"{ROOT}/tests/faulty.py:zeros", code=1
    )


def test_only_a_suite_is_replaced(archive):
    cli("generate", "abs/basic", "-o", archive)
    assert {case.info.op for case in tosa.cases(suite=archive)} == {"ABS"}
    assert "would replace" in cli("verify", "--suite", archive, "--report", archive, code=2)
    with zipfile.ZipFile(archive, "a") as opened:
        opened.writestr("notes.txt", "mine")
    for contents in archive.read_bytes(), b"my own text":
        archive.write_bytes(contents)
        cli("generate", "exp/basic", "-o", archive, code=2)
        assert archive.read_bytes() == contents
    assert list(archive.parent.iterdir()) == [archive]


def test_damage_is_refused_or_changes_nothing(archive):
    def inputs():
        cases = tosa.cases(suite=archive)
        return [(case.model.flatbuffer, case.invocations[0].inputs[0].tobytes()) for case in cases]

    whole, right, refused = archive.read_bytes(), inputs(), 0
    for seed in range(400):
        rng, data = random.Random(seed), bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 255, rng.randrange(256)])
        archive.write_bytes(data[: rng.randrange(len(data))] if seed % 10 == 0 else data)
        try:
            assert inputs() == right
        except tosa.InputError as error:
            assert archive.name in str(error)
            refused += 1
    assert 200 < refused < 400


def test_an_index_that_unpacks_past_the_limit_is_not_unpacked(archive, monkeypatch):
    monkeypatch.setattr("tosa_conformance.core.limits.MAX_INDEX_BYTES", 100)
    with pytest.raises(tosa.InputError, match="limit of 100 bytes"):
        load_suite(archive)


def test_numbers_past_32_bits_are_written_and_read_as_other_programs_do(tmp_path, monkeypatch):
    """A small limit stands in for 4 GB in the library's writer."""
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    with zipfile.ZipFile(tmp_path / "theirs.zip", "w", zipfile.ZIP_DEFLATED) as theirs:
        for name in "a", "é":
            theirs.writestr(name, name * 50)
    with new_archive(tmp_path / "ours.zip") as add:
        add("a", Deflated.of([b"a" * 50]))
        add("huge", Deflated.of([b""])._replace(size=1 << 33))
        add("é", Deflated.of(["é".encode() * 50]))
    for path in tmp_path.iterdir():
        members = list_members(path)
        for name in "a", "é":
            assert read_member(str(path), members[name], 1000) == name.encode() * 50
    with zipfile.ZipFile(tmp_path / "ours.zip") as ours:
        assert ours.read("é") == "é".encode() * 50
        assert ours.getinfo("huge").file_size == 1 << 33
    assert list_members(tmp_path / "ours.zip")["huge"].size == 1 << 33


def test_a_few_cases_of_a_suite_come_with_their_twins(archive):
    for case in load_suite(archive).cases:
        found = {each.id for each in tosa.cases(tosa.Selection(case.info.id), suite=archive)}
        assert found == {case.info.id, case.info.twin} - {None}
