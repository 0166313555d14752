"""Renders a scene with Blender's Cycles on the CPU and prints the render time, less set-up.

blender -b -P cycles.py -- SCENE --cameras FILE -o OUT.pfm
    [--size WxH] [--spp N] [--max-depth N] [--sky L] [--seed N]

OBJ materials become Lambertian (Kd) plus one-sided emission (Ke); glTF materials stay as imported.
The first camera is used, with a one-pixel box filter, no clamping, no adaptive sampling and no
denoiser.
"""

import argparse
import json
import math
import sys
import tempfile
import time
from pathlib import Path

import bpy  # type: ignore[import-not-found]
import numpy as np
from mathutils import Vector  # type: ignore[import-not-found]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("scene")
    parser.add_argument("--cameras", required=True)
    parser.add_argument("-o", required=True, type=Path)
    parser.add_argument("--size", default="512x512")
    parser.add_argument("--spp", type=int, default=64)
    parser.add_argument("--max-depth", type=int, default=32)
    parser.add_argument("--sky", type=float, default=0)
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args(sys.argv[sys.argv.index("--") + 1 :])


def make_lambertian(material: "bpy.types.Material") -> None:
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    source = nodes["Principled BSDF"].inputs
    surface = nodes.new("ShaderNodeBsdfDiffuse")
    surface.inputs["Color"].default_value = source["Base Color"].default_value
    if max(source["Emission"].default_value[:3]) > 0:
        light, front, both = (
            nodes.new("ShaderNode" + n) for n in ("Emission", "Math", "AddShader")
        )
        light.inputs["Color"].default_value = source["Emission"].default_value
        front.operation, front.inputs[0].default_value = "SUBTRACT", 1
        link(nodes.new("ShaderNodeNewGeometry").outputs["Backfacing"], front.inputs[1])
        link(front.outputs[0], light.inputs["Strength"])
        link(surface.outputs[0], both.inputs[0])
        link(light.outputs[0], both.inputs[1])
        surface = both
    link(surface.outputs[0], nodes["Material Output"].inputs["Surface"])


def import_scene(path: str) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    if path.lower().endswith(".obj"):
        bpy.ops.wm.obj_import(filepath=path)
        for material in bpy.data.materials:
            make_lambertian(material)
    else:
        vars(np)["bool"] = bool  # Blender 3.4's glTF importer predates NumPy 1.24.
        bpy.ops.import_scene.gltf(filepath=path)


def add_camera(cameras: str) -> None:
    ex, ey, ez, tx, ty, tz, fov = np.loadtxt(cameras, ndmin=2)[0]
    camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    bpy.context.scene.camera = camera
    bpy.context.scene.collection.objects.link(camera)
    camera.location = (ex, -ez, ey)  # Blender is Z-up.
    camera.rotation_euler = Vector((tx - ex, ez - tz, ty - ey)).to_track_quat("-Z", "Y").to_euler()
    camera.data.sensor_fit = "VERTICAL"
    camera.data.angle_y = math.radians(fov)
    camera.data.clip_start = 0.01


def configure(arguments: argparse.Namespace, width: int, height: int) -> None:
    scene = bpy.context.scene
    scene.world = bpy.data.worlds.new("sky")
    scene.world.color = (arguments.sky,) * 3
    scene.render.engine = "CYCLES"
    scene.render.resolution_x, scene.render.resolution_y = width, height
    scene.render.image_settings.file_format = "OPEN_EXR"
    cycles = scene.cycles
    cycles.seed, cycles.pixel_filter_type = arguments.seed, "BOX"
    cycles.use_adaptive_sampling = cycles.use_denoising = False
    cycles.sample_clamp_indirect = cycles.blur_glossy = cycles.light_sampling_threshold = 0
    cycles.max_bounces = cycles.diffuse_bounces = cycles.glossy_bounces = arguments.max_depth - 1


def timed_render(samples: int) -> float:
    bpy.context.scene.cycles.samples = samples
    start = time.perf_counter()
    bpy.ops.render.render()
    return time.perf_counter() - start


def save_pfm(path: Path, width: int, height: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        bpy.data.images["Render Result"].save_render(f"{folder}/out.exr")
        pixels = np.array(bpy.data.images.load(f"{folder}/out.exr").pixels[:], "<f4")
    colors = pixels.reshape(height, width, 4)[..., :3]
    path.write_bytes(f"PF\n{width} {height}\n-1.0\n".encode() + colors.tobytes())


def main() -> None:
    arguments = parse_arguments()
    width, height = map(int, arguments.size.split("x"))
    import_scene(arguments.scene)
    add_camera(arguments.cameras)
    configure(arguments, width, height)

    samples = arguments.spp
    one_sample = min(timed_render(1), timed_render(1))
    elapsed = (timed_render(samples) - one_sample) * samples / max(samples - 1, 1)
    save_pfm(arguments.o, width, height)
    peer = f"Cycles {bpy.app.version_string}"
    print(json.dumps({"peer": peer, "render_ms": round(elapsed * 1e3, 1)}))


if __name__ == "__main__":
    main()
