import pytest

from earwise import EarwiseError
from earwise.base.files import replacing
from earwise.base.naming import short_names


def test_an_interrupted_write_leaves_the_old_file_and_no_litter(tmp_path):
    def interrupted():
        with replacing(tmp_path / "a.txt") as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    (tmp_path / "a").touch(0o600)
    (tmp_path / "link").symlink_to("a")
    with replacing(tmp_path / "link") as draft:
        draft.write_text("new")
    assert (tmp_path / "a").read_text() == "new"
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


def test_a_missing_folder_is_a_plain_error(tmp_path):
    with pytest.raises(EarwiseError, match="cannot be written"), replacing(tmp_path / "no/a.txt"):
        pass


def test_short_names_grow_only_where_they_collide():
    paths = ["x/a.wav", "y/A.wav", "z/y/A.wav", "b c.1.mp3", "d.wav", "d.flac"]
    assert short_names(paths) == ["x_a.wav", "y_A.wav", "y_A.wav_2", "b_c.1", "d.wav", "d.flac"]
