"""Writes the large benchmark scenes, derived from the Igea scan: make_scenes.py DATA FOLDER

heads.gltf  64 instances on an 8x8 grid, 17.2 million triangles
heads.obj   4 copies as text, 1.07 million triangles
heads.stl   16 copies as binary STL, 4.3 million triangles
"""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float32]
Faces = NDArray[np.uint32]


def read_scan(path: Path) -> tuple[Points, Faces]:
    header, body = path.read_bytes().split(b"end_header\n", 1)
    vertex_count, face_count = (
        int(line.split()[2]) for line in header.splitlines() if line.startswith(b"element")
    )
    points = np.frombuffer(body, np.float32, 3 * vertex_count).reshape(-1, 3) * np.float32(10)
    records = np.frombuffer(body, [("n", "u1"), ("v", "<u4", 3)], face_count, 12 * vertex_count)
    return points, records["v"].astype(np.uint32)


def smooth_normals(points: Points, faces: Faces) -> Points:
    corners = points[faces]
    face_normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals = np.zeros_like(points)
    np.add.at(normals, faces, face_normals[:, None])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return normals


def grid(side: int) -> list[list[float]]:
    middle = (side - 1) / 2
    return [[1.2 * (i % side - middle), 0, 1.2 * (i // side - middle)] for i in range(side * side)]


def write_gltf(folder: Path, points: Points, faces: Faces) -> None:
    parts = [points.tobytes(), smooth_normals(points, faces).tobytes(), faces.tobytes()]
    (folder / "heads.bin").write_bytes(b"".join(parts))
    vec3 = {"componentType": 5126, "count": len(points), "type": "VEC3"}
    primitive = {"attributes": {"POSITION": 0, "NORMAL": 1}, "indices": 2, "material": 0}
    surface = {"baseColorFactor": [0.8, 0.7, 0.6, 1], "metallicFactor": 0}
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": list(range(64))}],
        "nodes": [{"mesh": 0, "translation": offset} for offset in grid(8)],
        "meshes": [{"primitives": [primitive]}],
        "materials": [{"pbrMetallicRoughness": surface}],
        "accessors": [
            {**vec3, "bufferView": 0, "min": points.min(0).tolist(), "max": points.max(0).tolist()},
            {**vec3, "bufferView": 1},
            {"bufferView": 2, "componentType": 5125, "count": faces.size, "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteOffset": i * points.nbytes, "byteLength": len(part)}
            for i, part in enumerate(parts)
        ],
        "buffers": [{"uri": "heads.bin", "byteLength": sum(map(len, parts))}],
    }
    (folder / "heads.gltf").write_text(json.dumps(document))


def write_obj(folder: Path, points: Points, faces: Faces) -> None:
    with (folder / "heads.obj").open("w") as file:
        for i, offset in enumerate(grid(2)):
            np.savetxt(file, points + offset, "v %.6f %.6f %.6f")
            np.savetxt(file, faces + 1 + i * len(points), "f %d %d %d")


def write_stl(folder: Path, points: Points, faces: Faces) -> None:
    record = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    records = np.zeros((16, len(faces)), record)
    records["corners"] = points[faces] + np.array(grid(4), "f4")[:, None, None]
    header = bytes(80) + np.uint32(records.size).tobytes()
    (folder / "heads.stl").write_bytes(header + records.tobytes())


def main() -> None:
    data, folder = map(Path, sys.argv[1:])
    points, faces = read_scan(data / "scenes/igea/igea.ply")
    for write in (write_gltf, write_obj, write_stl):
        write(folder, points, faces)


if __name__ == "__main__":
    main()
