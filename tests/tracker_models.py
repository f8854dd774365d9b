"""Builds real tracker models for the tests, since Google's download may be out of reach.

Google's wheel of MediaPipe 0.10.21 holds the networks. Usage: python tracker_models.py FOLDER
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import flatbuffers
from mediapipe.tasks.metadata import metadata_schema_py_generated as metadata
from mediapipe.tasks.metadata import schema_py_generated as tflite

# For each file of a model: its network, and the mean and scale of its pixels if it lacks them.
MODELS = {
    "hand_landmarker.task": {
        "hand_detector.tflite": ("palm_detection/palm_detection_full", None),
        "hand_landmarks_detector.tflite": ("hand_landmark/hand_landmark_full", None),
    },
    "pose_landmarker.task": {
        "pose_detector.tflite": ("pose_detection/pose_detection", (127.5, 127.5)),
        "pose_landmarks_detector.tflite": ("pose_landmark/pose_landmark_full", (0.0, 255.0)),
    },
}


def packed(table, identifier):
    builder = flatbuffers.Builder(0)
    builder.Finish(table.Pack(builder), identifier)
    return bytes(builder.Output())


def filled(table, **fields):
    vars(table).update(fields)
    return table


def with_normalisation(network, mean, scale):
    model = tflite.ModelT.InitFromObj(tflite.Model.GetRootAs(network))
    unit = filled(
        metadata.ProcessUnitT(),
        optionsType=metadata.ProcessUnitOptions.NormalizationOptions,
        options=filled(metadata.NormalizationOptionsT(), mean=[mean], std=[scale]),
    )
    graph = filled(
        metadata.SubGraphMetadataT(),
        inputTensorMetadata=[filled(metadata.TensorMetadataT(), processUnits=[unit])],
    )
    content = packed(filled(metadata.ModelMetadataT(), subgraphMetadata=[graph]), b"M001")
    model.metadata = [filled(tflite.MetadataT(), name="TFLITE_METADATA", buffer=len(model.buffers))]
    model.buffers.append(filled(tflite.BufferT(), data=list(content)))
    return packed(model, b"TFL3")


def build(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "-d", scratch]
        wheel = ["--only-binary=:all:", "--python-version=3.11", "mediapipe==0.10.21"]
        subprocess.run([*download, *wheel], check=True)
        with ZipFile(next(Path(scratch).glob("*.whl"))) as source:
            for name, files in MODELS.items():
                with ZipFile(folder / name, "w") as task:
                    for file, (path, pixels) in files.items():
                        network = source.read(f"mediapipe/modules/{path}.tflite")
                        task.writestr(
                            file, with_normalisation(network, *pixels) if pixels else network
                        )


if __name__ == "__main__":
    build(Path(sys.argv[1]))
