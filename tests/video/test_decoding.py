"""Frames keep their number, time and way up in every container, and bad files are told apart."""

import select
import socket
import struct
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from runtime.errors import Invalid, TooLarge
from runtime.settings import Settings
from store.media.video import VideoFile, scan_video
from store.media.video_encoding import encode_mp4
from tests.video.clips import SIZE, number_of, numbered, numbered_clip, write_clip

FAST_START = {"movflags": "faststart"}
OPEN_GOP = {"x264-params": "open-gop=1:b-adapt=0:scenecut=0"}


def opened(path, **limits):
    settings = Settings(**limits)
    timeline, cut, _ = scan_video(path, path.name, settings)
    return VideoFile(path, path.name, timeline, settings.max_video_pixels), cut


def shown(video, *stretches):
    return [(number, number_of(picture)) for number, picture in video.frames(*stretches)]


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.mp4", {}),
        ("a.mp4", OPEN_GOP),
        ("a.mp4", {"x264-params": "intra-refresh=1:scenecut=0:ref=1"}),
        ("a.mp4", {"muxing": {"movflags": "frag_keyframe+empty_moov"}}),
        ("a.mov", {"codec": "libx265", "x265-params": "log-level=none"}),
        ("a.mkv", {}),
        ("a.mkv", {"muxing": {"live": "1"}}),
        ("a.webm", {"codec": "libvpx-vp9"}),
        ("a.avi", {}),
        ("a.avi", {"codec": "mpeg4", "bf": "2"}),
        ("a.avi", {"codec": "mjpeg"}),
        ("a.avi", {"codec": "rawvideo"}),
    ],
)
def test_any_stretch_gives_exactly_its_frames(tmp_path, name, how):
    video, cut = opened(numbered_clip(tmp_path / name, **how))
    assert not cut
    np.testing.assert_allclose(video.timeline.times(), np.arange(60) / 25, atol=1e-3)
    stretches = [range(60), *(range(start, min(start + 3, 60)) for start in range(59, -1, -1))]
    assert shown(video, *stretches) == [(number, number) for stretch in stretches for number in stretch]


def test_a_real_clip_decodes_alike_from_its_start_and_from_a_keyframe():
    """An old x264 wrote it, whose faults the decoder only allows for once it has seen the first packet."""
    clips = sorted((Path(__file__).parents[3] / "shared" / "data").glob("*/clip.mp4"))
    if not clips:
        pytest.skip("the shared data is absent")
    video, _ = opened(clips[0])
    frame = int(video.timeline.keyframes[1, 0]) + 3
    ((_, sought),) = video.frames(range(frame, frame + 1))
    *_, (number, reached) = video.frames(range(0, frame + 1, frame))
    assert number == frame
    np.testing.assert_array_equal(sought, reached)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_frame_rate_keeps_its_times(tmp_path, name):
    times = np.cumsum([0, *np.random.default_rng(0).integers(10, 200, 29)]).tolist()
    video, cut = opened(numbered_clip(tmp_path / name, 30, times=times))
    np.testing.assert_allclose(video.timeline.times() * 1000, times, atol=0.5)
    assert shown(video, range(20, 30)) == [(number, number) for number in range(20, 30)]
    assert not cut
    assert video.timeline.slots().tolist() == list(range(30))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("slots", [[0], range(20), [*range(5), *range(10, 15), 16, 17, 90, 91]])
def test_dropped_frames_leave_their_slots_empty(tmp_path, name, slots):
    times = [round(slot * 1000 / 30) for slot in slots]
    video, _ = opened(numbered_clip(tmp_path / name, len(times), times=times))
    assert video.timeline.slots().tolist() == list(slots)


def test_frames_that_an_editor_trimmed_off_are_not_counted(tmp_path):
    video, cut = opened(numbered_clip(tmp_path / "a.mp4", 30, times=list(range(-200, 1000, 40))))
    assert shown(video, range(30)) == [(number, number + 5) for number in range(25)]
    assert not cut


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_phones_rotation_is_applied(tmp_path, quarters, mirrored):
    video, _ = opened(numbered_clip(tmp_path / "a.mov", 6, turn=(90 * quarters, mirrored)))
    upright = np.rot90(numbered(5), quarters)[:, :: -1 if mirrored else 1]
    ((_, picture),) = video.frames(range(5, 6), size=upright.shape[1::-1])
    assert np.abs(picture - upright.astype(int)).mean() < 4


def test_grey_frames_are_the_grey_of_the_colour_frames(tmp_path):
    picture = cv2.resize(np.random.default_rng(0).integers(30, 225, (3, 4, 3), np.uint8), SIZE)
    video, _ = opened(write_clip(tmp_path / "a.mp4", [picture]))
    ((_, grey),), ((_, colour),) = video.frames(range(1), colour=False), video.frames(range(1))
    assert np.abs(grey - cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY).astype(int)).mean() < 2


def test_colour_is_converted_only_where_there_is_any(tmp_path):
    tinted = numbered(1)
    tinted[20:30, 20:30, 0] = 160
    video, _ = opened(write_clip(tmp_path / "a.mp4", [numbered(0), tinted]))
    assert [picture.ndim for _, picture in video.frames(range(2), colour="if any")] == [2, 3]


@pytest.mark.parametrize(("name", "muxing"), [("a.mp4", FAST_START), ("a.mkv", None), ("a.avi", None)])
def test_a_cut_file_keeps_its_first_frames(tmp_path, name, muxing):
    path = numbered_clip(tmp_path / name, 250, muxing=muxing)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    video, cut = opened(path)
    assert cut
    assert 80 < len(video.timeline) < 240
    assert shown(video, range(250)) == [(number, number) for number in range(len(video.timeline))]


def test_damage_costs_only_the_frames_up_to_the_next_keyframe(tmp_path):
    path = numbered_clip(tmp_path / "a.mp4", sc_threshold="0")
    with av.open(str(path)) as container:
        packet = list(container.demux())[28]
    content = bytearray(path.read_bytes())
    content[packet.pos : packet.pos + packet.size] = b"\xff" * packet.size
    path.write_bytes(content)
    frames = dict(shown(opened(path)[0], range(60)))
    assert all(number == seen for number, seen in frames.items())
    assert {*range(24), *range(36, 60)} <= set(frames) < set(range(60))


def reference_movie(path, target):
    """A QuickTime file that holds an index, and says that its frames are in another file."""
    content = target.read_bytes()
    moov = bytearray(content[content.index(b"moov") - 4 :])
    location = str(target).encode() + b"\0" * (len(str(target)) % 2)
    alias = bytes(130) + struct.pack(">hh", 1, 1) + bytes(16) + struct.pack(">hH", 2, len(location))
    alias = b"alis" + bytes(4) + alias + location + struct.pack(">hH", -1, 0)
    entry = moov.index(b"dref") + 12
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        at = moov.index(box) - 4
        moov[at : at + 4] = struct.pack(">I", int.from_bytes(moov[at : at + 4]) + len(alias) - 8)
    moov[entry : entry + 12] = struct.pack(">I", len(alias) + 4) + alias
    path.write_bytes(content[:20] + moov)


def test_files_that_point_elsewhere_are_refused_and_open_nothing(tmp_path):
    target, path = numbered_clip(tmp_path / "target.mov"), tmp_path / "a.mp4"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        for place in (url, target, target.name):
            for text in (
                f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{place}\n#EXT-X-ENDLIST\n",
                f"ffconcat version 1.0\nfile '{place}'\n",
                f'<MPD profiles="urn:mpeg:dash:profile:isoff-live:2011"><BaseURL>{place}</BaseURL></MPD>',
            ):
                path.write_text(text)
                with pytest.raises(Invalid, match="Playlists"):
                    opened(path)
        assert not select.select([listener], [], [], 0)[0]
    reference_movie(path, target)
    with av.open(str(path), options={"enable_drefs": "1", "use_absolute_path": "1"}) as followed:
        assert len(list(followed.decode())) == 60
    with pytest.raises(Invalid, match="points to a video elsewhere"):
        opened(path)


def test_an_mp4_without_its_index_says_so(tmp_path):
    path = numbered_clip(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(Invalid, match="cut short before its index"):
        opened(path)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_limits_are_named(tmp_path, name):
    path = numbered_clip(tmp_path / name)
    with pytest.raises(TooLarge, match="LANDMARKD_MAX_VIDEO_FRAMES"):
        opened(path, max_video_frames=59)
    with pytest.raises(TooLarge, match=r"128 x 96.*LANDMARKD_MAX_VIDEO_PIXELS"):
        opened(path, max_video_pixels=128 * 96 - 1)
    assert len(shown(opened(path, max_video_frames=60, max_video_pixels=128 * 96)[0], range(60))) == 60


def test_an_encoded_video_keeps_its_frames_and_times_at_an_odd_size(tmp_path):
    times, path = [0, 0.04, 0.05, 0.3, 0.34], tmp_path / "a.mp4"
    pictures = [(time, numbered(number)[:95, :127]) for number, time in enumerate(times)]
    path.write_bytes(b"".join(encode_mp4(pictures, (127, 95), 25)))
    video, _ = opened(path)
    np.testing.assert_allclose(video.timeline.times(), times, atol=1e-4)
    assert shown(video, range(5)) == [(number, number) for number in range(5)]
