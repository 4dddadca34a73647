"""A made-up rig, with animals and a board whose true places are known. Lengths are in millimetres."""

import cv2
import numpy as np

from models.arrays import Floats, Image
from models.cameras.boards import Board
from models.cameras.camera import Camera

NAMES = ("front", "left", "rear", "right", "fifth", "sixth", "seventh", "eighth")


def ring(count: int = 4, size: tuple[int, int] = (1280, 1024), rise: float = 600) -> list[Camera]:
    """Cameras round an arena, which look down on its middle."""
    cameras = []
    for index, name in enumerate(NAMES[:count]):
        angle = 2 * np.pi * index / max(count, 4) + 0.1 * index
        centre = np.array([400 * np.cos(angle), 400 * np.sin(angle), rise * (1 + 0.05 * index)])
        forward = -centre / np.linalg.norm(centre)
        right = np.cross(forward, [0, 0, 1]) / np.linalg.norm(forward[:2])
        turn = np.array([right, np.cross(forward, right), forward])
        focal = size[0] * (1 + 0.05 * index)
        matrix = np.array([[focal, 0, size[0] / 2 + 3], [0, focal, size[1] / 2 - 4], [0, 0, 1]])
        lens = np.array([-0.2, 0.05, 0, 0, 0])
        cameras.append(Camera(name, size, matrix, lens, cv2.Rodrigues(turn)[0].ravel(), -turn @ centre))
    return cameras


def wander(frames: int, animals: int = 1, landmarks: int = 15, seed: int = 0) -> Floats:
    """(frames, animals, landmarks, 3): rigid bodies that walk, rear and turn."""
    random, time = np.random.default_rng(seed), np.arange(frames)[:, None, None]
    paths = np.sin(time * random.uniform(0.02, 0.06, (animals, 4)) + random.uniform(0, 6, (animals, 4)))
    body = random.uniform(-1, 1, (animals, landmarks, 3)) * (40, 15, 12)
    flat = (body[..., 0] + 1j * body[..., 1]) * np.exp(2j * paths[..., 3:])
    turned = np.stack([flat.real, flat.imag, np.broadcast_to(body[..., 2], flat.shape)], axis=3)
    return turned + paths[:, :, None, :3] * (110, 110, 25)


def sight(cameras: list[Camera], points: Floats, noise: float = 1.0, seed: int = 0) -> Floats:
    """(cameras, ..., 3) sightings, all of confidence 1."""
    pixels = np.stack([camera.project(points) for camera in cameras])
    pixels += np.random.default_rng(seed).normal(0, noise, pixels.shape)
    return np.concatenate([pixels, np.ones_like(pixels[..., :1])], axis=-1)


def spoil(sightings: Floats, share: float = 0.2, seed: int = 0) -> Floats:
    """In that share of the frames, the points of one view are each 30 to 150 pixels off."""
    random, spoiled = np.random.default_rng(seed), sightings.copy()
    frames = np.flatnonzero(random.random(sightings.shape[1]) < share)
    shape = len(frames), *sightings.shape[2:-1]
    off = random.uniform(30, 150, shape) * np.exp(2j * np.pi * random.random(shape))
    spoiled[random.integers(len(sightings), size=len(frames)), frames, ..., :2] += np.stack(
        [off.real, off.imag], -1
    )
    return spoiled


def board_poses(board: Board, count: int, seed: int = 0) -> Floats:
    """(count, 3, 4): from the board to the world. It faces up, tilted and turned at random."""
    random, poses = np.random.default_rng(seed), []
    for _ in range(count):
        tilt = cv2.Rodrigues(np.array([*random.uniform(-0.35, 0.35, 2), 0]))[0]
        turn = tilt @ cv2.Rodrigues(np.array([0, 0, random.uniform(-3, 3)]))[0] @ np.diag([1.0, -1, -1])
        poses.append(
            np.column_stack([turn, random.uniform(-50, 50, 3) - turn @ board.corners().mean(axis=0)])
        )
    return np.array(poses)


def photograph(camera: Camera, board: Board, pose: Floats) -> Image:
    """The printed board as the camera sees it."""
    side = 48  # pixels of the print to a square
    if board.marker_length:
        markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_1000)
        drawn = cv2.aruco.CharucoBoard(
            (board.board_x, board.board_y), board.square_length, board.marker_length, markers
        )
        sheet = drawn.generateImage((board.board_x * side, board.board_y * side))
    else:
        squares = np.indices((board.board_y + 1, board.board_x + 1)).sum(axis=0) % 2
        sheet = np.kron(squares, np.full((side, side), 255)).astype(np.uint8)
    sheet = cv2.GaussianBlur(np.pad(sheet, side, constant_values=255), (0, 0), 1.0)
    rays = camera.rays(np.indices(camera.size[::-1])[::-1].transpose(1, 2, 0)) @ pose[:, :3]
    eye = (camera.centre - pose[:, 3]) @ pose[:, :3]
    on_board = eye[:2] - rays[..., :2] * eye[2] / rays[..., 2:]
    where = ((on_board / board.square_length + 2) * side - 0.5).astype(np.float32)
    return cv2.remap(sheet, where[..., 0], where[..., 1], cv2.INTER_LINEAR, borderValue=90)
