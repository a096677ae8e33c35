import h5py
import numpy as np
import pytest
from scipy import signal

import earwise
from earwise import EarwiseError, EarwiseWarning, Head, Sound
from earwise.sound.rooms import clarity_db
from tests.material import RATE, phrase

HZ = np.array([250.0, 1000, 4000])


def write_sofa(
    path, *, convention="SimpleFreeFieldHRIR", cartesian=False, swapped=False, clockwise=False
):
    """Four directions at 48 kHz. The near ear has a gain of 1; the far one 0.5, 30 samples late."""
    responses, delays = np.zeros((4, 2, 64)), np.zeros((4, 2))
    responses[:, :, 10] = 1
    responses[1, 1, 10] = 0.5
    responses[3, 0, 10] = 0.5
    delays[1, 1] = 30
    delays[3, 0] = 30
    order, side = slice(None, None, -1 if swapped else 1), -1 if clockwise else 1
    with h5py.File(path, "w") as file:
        file.attrs["SOFAConventions"] = convention
        file["Data.IR"] = responses[:, order]
        file["Data.Delay"] = delays[:, order]
        file["Data.SamplingRate"] = [48_000]
        file["ReceiverPosition"] = np.array([[0, 0.09, 0], [0, -0.09, 0]])[order, :, None]
        spherical = [[side * azimuth, 0, 1.5] for azimuth in (0, 90, 180, 270)]
        file["SourcePosition"] = (
            [[2, 0, 0], [0, 2, 0], [-2, 0, 0], [0, -2, 0]] if cartesian else spherical
        )
        file["SourcePosition"].attrs["Type"] = "cartesian" if cartesian else "spherical"
    return path


@pytest.mark.parametrize("form", [{}, {"cartesian": True}, {"swapped": True}, {"clockwise": True}])
@pytest.mark.filterwarnings("ignore:.*clockwise")
def test_every_form_of_a_file_gives_the_same_head(tmp_path, form):
    head = Head.load(write_sofa(tmp_path / "h.sofa", **form))
    expected = np.array([[1], [0.5]]) * np.exp(-2j * np.pi * np.outer([10, 40], HZ) / 48_000)
    np.testing.assert_allclose(head.transfer(85, HZ), expected, atol=1e-6)
    assert head.nearest((-270, 10)) == ((90, 0), 10)
    for rate_hz in (16_000, 44_100, 96_000):
        left, right = (signal.freqz(h, worN=HZ, fs=rate_hz)[1] for h in head.responses(90, rate_hz))
        np.testing.assert_allclose(
            [abs(left), right / left], [[1] * 3, expected[1] / expected[0]], atol=0.02
        )


def test_faults_are_named(tmp_path):
    with pytest.raises(EarwiseError, match="convention is 'GeneralFIR'"):
        Head.load(write_sofa(tmp_path / "h.sofa", convention="GeneralFIR"))
    with pytest.raises(EarwiseError, match=r"near 40°; the nearest direction is 0°, 40° away"):
        Head.load(write_sofa(tmp_path / "h.sofa")).transfer(40, HZ)
    (tmp_path / "h.sofa").write_bytes((tmp_path / "h.sofa").read_bytes()[:2000])
    with pytest.raises(EarwiseError, match="damaged"):
        Head.load(tmp_path / "h.sofa")
    with pytest.raises(EarwiseError, match="elevation from -90"):
        Head().nearest((0, 120))


def level_difference_db(head):
    left, right = np.square(head.responses(90, RATE)).sum(axis=1)
    return 10 * np.log10(left / right)


def test_measured_heads(shared):
    """One labels its receivers wrongly, and one its azimuths."""
    kemar, cologne = (
        Head.load(shared / f"data/hrtf/{name}.sofa") for name in ("mit-kemar", "cologne-ku100")
    )
    with pytest.warns(EarwiseWarning, match="clockwise"):
        surrey = Head.load(shared / "data/hrtf/surrey-cortex.sofa")
    assert level_difference_db(kemar) == pytest.approx(9.4, abs=0.3)
    assert min(map(level_difference_db, (cologne, surrey))) > 6
    assert not surrey.covers(180)


def test_the_analytic_head_has_a_spheres_delay_and_a_pinna():
    head = Head()
    for azimuth in np.radians([20, 60, 90]):
        left, right = head.transfer(np.degrees(azimuth), np.arange(0, 2000, 10.0))
        delay_s = np.unwrap(np.angle(left / right))[-1] / (2 * np.pi * 1990)
        assert delay_s == pytest.approx(
            0.0875 / 343 * (azimuth + np.sin(azimuth)), rel=0.25
        )  # Woodworth; the shadow adds a little
    assert 6 < level_difference_db(head) < 18
    hz = np.arange(4000, 13_000, 50.0)
    notches = [hz[np.abs(head.transfer((0, up), hz)[0]).argmin()] for up in (-45, 60)]
    assert notches[0] < notches[1]
    assert np.ptp(20 * np.log10(np.abs(head.transfer(0, hz) / head.transfer(180, hz)))) > 6


def test_rendering(tmp_path):
    head, said = write_sofa(tmp_path / "h.sofa"), Sound(phrase("john"), RATE)
    scene = earwise.render(
        [said, Sound(phrase("cori")[:9000], RATE)], [90, 0], head=head, equal_levels=True
    )
    left, right = scene.sources[0].samples
    assert earwise.si_sdr_db(right[10:], left[:-10]) > 25
    assert np.std(right) / np.std(left) == pytest.approx(0.5, rel=0.01)
    assert np.std(scene.sources[1].samples) == pytest.approx(
        np.std(scene.sources[0].samples), rel=0.01
    )
    np.testing.assert_allclose(
        sum(s.samples for s in scene.sources), scene.mixture.samples, atol=1e-6
    )
    np.testing.assert_array_equal(
        earwise.render([said], [90], head=head, ears="right").mixture.samples[0], right
    )


def test_a_room_keeps_its_clarity_and_comes_from_all_around():
    click, room = Sound(signal.unit_impulse(RATE), RATE), earwise.watkins_room("far")
    left, right = earwise.render([click], [0], room=room).mixture.samples
    assert clarity_db(left, RATE) == pytest.approx(2, abs=1.5)
    assert abs(np.corrcoef(left[800:], right[800:])[0, 1]) < 0.3


def test_directions_count_from_where_the_listener_faces(tmp_path):
    expected = Head.load(write_sofa(tmp_path / "h.sofa")).transfer(90, HZ)
    with h5py.File(tmp_path / "h.sofa", "r+") as file:
        file["SourcePosition"][:, 0] += 90
        file["ListenerView"] = [[0, 1, 0]]
    np.testing.assert_allclose(Head.load(tmp_path / "h.sofa").transfer(90, HZ), expected)
