import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

import evotick
from champions import random_champion
from evotick_evolution.tasks.voice.audio import buckets_of, read_sound
from evotick_evolution.tasks.voice.synthesis import WORDS, synthesised
from rigs import Collector

FIRST, SECOND = WORDS


def spoken(word, seed=99):
    return synthesised(word, np.random.default_rng(seed))


def test_stereo_is_the_mean_of_its_channels(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.tile([0.5, 0], (16_000, 1)), 16_000)
    assert read_sound(tmp_path / "a.wav")[0].tolist() == [0.25] * 16_000


def test_buckets_do_not_depend_on_the_sample_rate():
    low, high = (buckets_of(np.sin(2000 * np.pi * np.arange(rate) / rate), rate) for rate in (16_000, 44_100))
    assert (low.shape, low.mean(axis=0).argmax()) == (high.shape, high.mean(axis=0).argmax()) == ((49, 6), 2)


@pytest.mark.parametrize("subtype", ["FLOAT", "PCM_16", "PCM_U8", "PCM_24"])
def test_an_editors_export(tmp_path, subtype):
    soundfile.write(tmp_path / "a.wav", [0, 0.5, -0.5, -1], 8000, subtype)
    assert read_sound(tmp_path / "a.wav")[0].tolist() == [0, 0.5, -0.5, -1]


@pytest.mark.parametrize("word", WORDS)
def test_a_word_keeps_its_label_however_it_is_saved(tmp_path, listener, word):
    samples = spoken(word)
    versions = {
        "plain.wav": (samples, 8000),
        "cd.WAV": (np.column_stack([resample_poly(samples, 441, 80)] * 2), 44_100, "PCM_24"),
        "quiet.flac": (np.pad(samples, 4000) / 30, 8000),
        "coarse.wav": (samples, 8000, "PCM_U8"),
    }
    for name, version in versions.items():
        soundfile.write(tmp_path / name, *version)
    assert evotick.listen(listener.champion, [tmp_path / name for name in versions]).labels == [word] * 4
    assert "synthetic" in listener.report.read_text()


def with_hiss(samples, rate_hz, seed=0):
    """A second of it on each side, and all through the word, 25 dB down."""
    padded = np.pad(samples, rate_hz)
    return padded + np.random.default_rng(seed).normal(0, samples.std() * 10 ** (-25 / 20), len(padded))


@pytest.mark.parametrize("word", WORDS)
def test_hiss_round_a_word_is_trimmed(tmp_path, listener, word):
    clean, noisy = spoken(word), with_hiss(spoken(word), 8000)
    assert len(buckets_of(noisy, 8000)) == pytest.approx(len(buckets_of(clean, 8000)), abs=4)
    soundfile.write(tmp_path / "a.wav", noisy, 8000)
    assert evotick.listen(listener.champion, [tmp_path / "a.wav"]).labels == [word]


def test_real_words_in_hiss_are_learnt_and_labelled(outside_data, tmp_path):
    for number, file in enumerate(sorted((outside_data / "spoken_digits").glob("*/*.wav"))):
        folder = tmp_path / ("test" if int(file.stem.rpartition("_")[2]) < 10 else "train") / file.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        samples, rate_hz = read_sound(file)
        soundfile.write(folder / file.name, with_hiss(samples, rate_hz, number), rate_hz, "FLOAT")
    options = {
        "out": tmp_path / "run",
        "generations": 60,
        "workers": 1,
        "progress": False,
        "settings": {"chip.dies": [0]},
    }
    champion, files = (
        evotick.evolve("voice", data=tmp_path / "train", **options).champion,
        list(tmp_path.glob("test/*/*")),
    )
    assert np.mean(np.equal(evotick.listen(champion, files).labels, [file.parent.name for file in files])) >= 0.85


def test_a_flac_that_was_streamed_has_no_length_and_is_read(tmp_path, outside_program):
    soundfile.write(tmp_path / "a.wav", spoken(FIRST), 8000)
    line = [outside_program("ffmpeg"), "-loglevel", "quiet", "-nostdin", "-i", tmp_path / "a.wav", "-f", "flac", "-"]
    (tmp_path / "a.flac").write_bytes(subprocess.run(line, capture_output=True, check=True).stdout)
    assert np.array_equal(read_sound(tmp_path / "a.flac", 10)[0], read_sound(tmp_path / "a.wav")[0])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda file: soundfile.write(file, np.zeros(8000), 8000), "is silent"),
        (lambda file: file.touch(), "is empty"),
        (lambda file: file.write_text("hello" * 99), "not a sound file"),
        (lambda file: soundfile.write(file, np.ones(100_000), 8000), "longer than the limit"),
        (lambda file: None, "cannot read"),
    ],
)
def test_what_is_not_a_word(tmp_path, listener, make, message):
    make(tmp_path / "a.wav")
    with pytest.raises(evotick.InputError, match=message):
        evotick.listen(listener.champion, [tmp_path / "a.wav"])


def test_words_come_from_folders_and_the_champion_outlives_them(tmp_path):
    for name, word in (("gö", FIRST), ("stop", SECOND)):
        (tmp_path / "data" / name).mkdir(parents=True)
        for take in range(3):
            soundfile.write(tmp_path / "data" / name / f"{take}.wav", spoken(word, take), 8000)
    result = evotick.evolve("voice", data=tmp_path / "data", out=tmp_path / "run", workers=1, progress=False)
    (tmp_path / "data").rename(tmp_path / "moved")
    assert evotick.listen(result.champion, sorted(tmp_path.glob("moved/*/0.wav"))).labels == ["gö", "stop"]


@pytest.fixture
def sentence():
    pause = np.zeros(8000)
    return np.concatenate([pause, spoken(SECOND), pause, spoken(FIRST), pause]) + np.random.default_rng(0).normal(
        0, 0.002, 1
    )


def test_a_file_switches_the_robot_between_two_champions(tmp_path, listener, avoider, sentence):
    soundfile.write(tmp_path / "say.wav", sentence, 8000)
    voice, seen = (
        evotick.VoiceControl(listener.champion, random_champion(controller="mlp"), tmp_path / "say.wav"),
        Collector(),
    )
    evotick.run(avoider.champion, voice=voice, seconds=4, clock=evotick.VirtualClock(), observers=[seen])
    words = [tick.observation["word"] for tick in seen.ticks]
    assert [words[10], words[22], words[-1]] == [0, 1, 0]
    assert ["pin_42_v" not in tick.inner for tick in seen.ticks] == words


def test_stdin_switches_it_too(tmp_path, listener, avoider, sentence):
    line = [
        "run",
        avoider.champion,
        "--listen",
        listener.champion,
        "--other",
        avoider.champion,
        "--sound",
        "-",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "evotick", *line, "--sound-rate", "8000", "--seconds", "1.5", "--json"],
        input=(sentence * 2**15).astype("<i2").tobytes(),
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout)["ticks"] > 0
    assert 0 < done.stderr.find(SECOND.encode()) < done.stderr.find(FIRST.encode())
