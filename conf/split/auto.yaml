# As params.yaml says: at first, the strictest split that the data allows.
{}
