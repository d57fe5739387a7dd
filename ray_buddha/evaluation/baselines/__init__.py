"""The dating baselines of Qian et al., "Built Year Prediction from Buddha Face with Heterogeneous
Labels". Each maps a `Problem` to a year for every photo."""
