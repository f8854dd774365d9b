# @package _global_
# aeon's MiniRocket on plain amplitudes, a spectrogram or centred joints, without our series.
model: {name: minirocket_plain, method: minirocket_plain}
