"""The command and the Python lines that use the studio's model outside it."""

from pathlib import Path

from gesturelab.live.sources import Source
from gesturelab.live.takes import quoted


def of(model: Path, source: Source, sensitivity: float) -> dict[str, str]:
    command = ["gesturelab", "spot", str(model), "--from", source.name]
    if source.name == "mic":
        command += ["--tone-hz", f"{source.tone_hz:g}"]
    if source.device:
        command += ["--device", source.device]
    command += ["--sensitivity", f"{sensitivity:g}"]
    python = (
        "import gesturelab\n\n"
        f"model = gesturelab.load({str(model)!r})\n"
        f"spotter = gesturelab.Spotter(model, sensitivity={sensitivity:g})\n"
        "for frame in frames:  # your own, as they come\n"
        "    for event in spotter.push(frame):\n"
        "        print(event.label)\n"
    )
    return {"command": quoted(command), "python": python}
