# @package _global_
# Acoustic: an SVM with C=100 on the spectrogram.
model: {name: svm, method: svm}
