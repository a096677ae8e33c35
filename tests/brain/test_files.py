import shutil

import h5py
import mne
import numpy as np
import pytest

from earwise import brain
from earwise.brain.source_files import read_label
from earwise.errors import EarwiseError
from tests.brain.material import LAGS_S, experiment


@pytest.fixture
def formats(shared):
    return shared / "data/brain/formats"


def subject_from(formats, stem, folder):
    folder.mkdir()
    for word in "abc":
        for side in ("lh", "rh"):
            shutil.copy(
                formats / f"{stem}_audvis_trunc-meg-{side}.stc", folder / f"{word}-{side}.stc"
            )
    return brain.read_subjects(folder)[0]


def test_estimates_with_unsorted_vertices(formats, tmp_path):
    subject = subject_from(formats, "fsaverage", tmp_path / "s")
    data = subject.read(np.arange(1284), slice(None))[0, 0]
    assert subject.locations[:2] == ("lh:0", "lh:1")
    np.testing.assert_allclose([*data[0, :2], data[1, 0]], [0.4926389, 1.6745516, 2.2495484])
    theirs = mne.read_source_estimate(tmp_path / "s/a")
    np.testing.assert_array_equal(data, theirs.data)
    np.testing.assert_allclose(subject.times_s, theirs.times, atol=1e-7)


def test_a_source_space_fits_only_its_own_subjects(formats, tmp_path):
    space = brain.read_space(formats / "fsaverage-ico3-src.fif.gz")
    assert (len(space.names), len(space.triangles), len(space.edges)) == (1284, 2560, 3840)
    rdms = brain.patch_rdms(subject_from(formats, "fsaverage", tmp_path / "f"), space, 0)
    np.testing.assert_allclose(rdms, 0, atol=1e-4)  # the three conditions are one file
    sample = subject_from(formats, "sample", tmp_path / "s")
    with pytest.raises(EarwiseError, match="s: is on another mesh"):
        brain.patch_rdms(sample, space, 0)
    side, vertices = read_label(formats / "Aud-lh.label")
    assert (len(vertices), len({f"{side}:{v}" for v in vertices} & set(sample.locations))) == (
        1097,
        33,
    )
    with pytest.raises(EarwiseError, match=r"Aud-lh\.label: its vertices are not on the mesh"):
        brain.read_space(formats / "fsaverage-ico3-src.fif.gz", formats / "Aud-lh.label")


def test_epochs_are_grouped_by_name_without_bad_channels(formats):
    (subject,) = brain.read_subjects(formats / "synthetic-epo.fif")
    assert (len(subject.locations), "T7" in subject.locations, subject.n_folds) == (31, False, 3)
    data = subject.read(np.array([subject.locations.index("Fp1")]), subject.samples_in(0, 0.01))
    assert data[0, subject.conditions.index("apple")].item() == pytest.approx(2.574404e-6)
    space = brain.space_of([subject])
    near = {space.locations[i] for i in space.patches[space.names.index("Cz")]}
    assert (
        {"Cz", "FC1", "CP2"} <= near <= {"Cz", "FC1", "FC2", "CP1", "CP2", "C3", "C4", "Fz", "Pz"}
    )


def test_the_units_of_mixed_sensors_do_not_matter(tmp_path):
    data, found = np.random.default_rng(0).normal(size=(8, 6, 10)), []
    info = mne.create_info(list("abcdef"), 200, ["eeg"] * 3 + ["mag"] * 3)
    events, names = (
        np.c_[range(8), [0] * 8, [1, 2, 3, 4] * 2],
        dict(zip("wxyz", (1, 2, 3, 4), strict=True)),
    )
    for tesla in (1, 1e-13):
        scaled = data * np.repeat([1, tesla], 3)[:, None]
        epochs = mne.EpochsArray(scaled, info, events, event_id=names, verbose="error")
        epochs.save(tmp_path / "s-epo.fif", overwrite=True, verbose="error")
        (subject,) = brain.read_subjects(tmp_path / "s-epo.fif")
        found.append(brain.patch_rdms(subject, brain.Space.regions({"all": "abcdef"}), 0))
    np.testing.assert_allclose(*found, atol=1e-5)
    with pytest.raises(EarwiseError, match=r"'a', .* have no position"):
        brain.space_of([subject])


def test_each_kind_of_sensor_keeps_its_own_neighbours():
    ring = np.c_[np.cos(angles := np.linspace(0, 2 * np.pi, 13)[1:]), np.sin(angles), np.zeros(12)]
    names, kinds = list(map(str, range(24))), [0] * 12 + [1] * 12
    edges = brain.Space.sensors(names, np.r_[90 * ring, 100 * ring], kinds=kinds).edges.tolist()
    assert all([n, n + 1] in edges for n in range(23) if n != 11)


def test_evoked_responses(formats, tmp_path):
    epochs = mne.read_epochs(formats / "synthetic-epo.fif", verbose="error")
    mne.write_evokeds(tmp_path / "s-ave.fif", epochs.average(by_event_type=True), verbose="error")
    subjects = brain.read_subjects([formats / "synthetic-epo.fif", tmp_path / "s-ave.fif"])
    model = brain.ModelRdms("m", ["zoo", "bar", "pear", "apple"], range(6))
    r = brain.searchlight(model, subjects, brain.space_of(subjects), lags_s=(0, 0.1)).r
    np.testing.assert_allclose(*r, atol=1e-6)


def test_rsatoolboxs_subjects(formats, shared):
    subjects = brain.read_subjects(formats / "human_it_rdms.hdf5")
    images = np.load(shared / "data/brain/images92.npz")
    model = brain.ModelRdms("animacy", subjects[0].conditions, images["models"][0])
    fits = brain.searchlight(model, subjects, brain.space_of(subjects), lags_s=(0, 0), ceiling=True)
    assert fits.r.mean() == pytest.approx(0.3862, abs=5e-5)
    np.testing.assert_allclose(fits.ceiling.ravel(), [0.372313, 0.665721], atol=1e-5)


def test_models_go_out_and_come_back(tmp_path):
    model = brain.ModelRdms("é", ["ä", "b", "c"], [[1, 2, 3], [3, 1, 2]], look_ahead_s=0.06)
    model.save(tmp_path / "m.hdf5")
    with h5py.File(tmp_path / "m.hdf5") as file:
        np.testing.assert_array_equal(file["dissimilarities"], model.rdms)
    (again,) = brain.read_models(tmp_path / "m.hdf5")
    assert (again.name, again.conditions, again.look_ahead_s) == ("é", model.conditions, 0.06)
    np.testing.assert_array_equal(again.rdms, model.rdms)


def test_arrays_on_disk_equal_arrays_in_memory(tmp_path):
    models, (subject,), space = experiment(n_subjects=1, folds=(2,))
    np.savez(
        tmp_path / "s", data=subject.data, conditions=subject.conditions, times_s=subject.times_s
    )
    both = brain.read_subjects([subject, tmp_path / "s.npz"])
    for distance in ("correlation", "crossnobis"):
        r = brain.searchlight(models, both, space, lags_s=LAGS_S, distance=distance).r
        np.testing.assert_array_equal(*r)


@pytest.mark.parametrize(
    "name", ["x.npz", "x.hdf5", "x-epo.fif", "x-ave.fif", "x.mat", "d/a-lh.stc"]
)
@pytest.mark.parametrize("content", [b"", b"some words, and no data " * 9])
def test_foreign_files_are_named(tmp_path, name, content):
    (tmp_path / "d").mkdir()
    (tmp_path / name).write_bytes(content)
    with pytest.raises(EarwiseError, match=name):
        brain.read_subjects(tmp_path / name.partition("/")[0])
