"""The three terms of Qian et al., "Built Year Prediction from Buddha Face with
Heterogeneous Labels"."""
