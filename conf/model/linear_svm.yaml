# @package _global_
# WiFi: a linear SVM on the paper's features.
model: {name: linear_svm, method: linear_svm}
