"""Random optical scenes with known depth, as torch tensors, on which the prior is pretrained."""
