"""Scores an ImageNet classifier on class folders: with one `check`, and with Pillow and ONNX Runtime's Python API.

Usage: photos.py MODEL.onnx FOLDER. It exits 1 if the two name another class for any photo.
"""

import sys
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from harness import inferometer

SHORTER_SIDE, CROP = 256, 224
MEAN, STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


def prepared(path: Path) -> NDArray[np.float32]:
    """As torchvision's Resize, CenterCrop, ToTensor and Normalize do it."""
    with Image.open(path) as file:
        image = ImageOps.exif_transpose(file).convert("RGB")
    width, height = (SHORTER_SIDE * side // min(image.size) for side in image.size)
    left, top = round((width - CROP) / 2), round((height - CROP) / 2)
    pixels = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))[top : top + CROP, left : left + CROP]
    return np.asarray((pixels - MEAN) / STD, np.float32).transpose(2, 0, 1)[None]


def predict_in_python(model: Path, folder: Path) -> dict[str, int]:
    import onnxruntime  # after harness has turned its telemetry off

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    name = session.get_inputs()[0].name
    return {
        str(path.relative_to(folder)): int(session.run(None, {name: prepared(path)})[0].argmax())
        for path in folder.glob("*/*")
    }


def main(model: Path, folder: Path) -> int:
    start = time.perf_counter()
    theirs = predict_in_python(model, folder)
    their_seconds = time.perf_counter() - start
    classes = sorted(path.name for path in folder.iterdir() if path.is_dir())
    correct = sum(classes[predicted] == name.partition("/")[0] for name, predicted in theirs.items())

    scaling = ("--input-mean", ",".join(map(str, MEAN)), "--input-std", ",".join(map(str, STD)))
    record, seconds = inferometer(
        "check", model, "--cases", folder, "--labels", "folders", "--resize", SHORTER_SIDE, *scaling
    )
    differing = [case["name"] for case in record["cases"] if case["predicted"] != theirs[case["name"]]]
    print(f"{len(theirs)} photos. Top-1: ours {record['top1']['correct']}, Python's {correct}")
    print(f"Another class for {len(differing)}", *differing)
    print(f"Time over Python's: {seconds / their_seconds:.2f}")
    return 1 if differing or record["top1"] != {"correct": correct, "total": len(theirs)} else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])) if len(sys.argv) == 3 else __doc__)
