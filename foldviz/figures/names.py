"""The kinds of figure by name, apart from their code so that `--help` stays instant."""

PICTURES = ("view", "surface", "loops")
KINDS = {
    "view": "The 3-D view",
    "surface": "The fold as a surface",
    "loops": "The link's loops as tubes",
    "grid": "The audit grid",
    "layers": "Layer by layer (the V)",
    "features": "All features at this layer",
    "ladder": "The probe ladder",
    "folds": "Five-fold cross-validation",
    "spectrum": "Covariance-difference spectrum",
    "histogram": "Class histograms on its top axis",
    "gating": "Gating by other labels",
    "complexity": "Decoding complexity",
    "candidates": "Shapes ruled out",
    "power": "Power: planted shapes found",
    "harmonics": "A ring's plane and harmonics",
    "link": "Linking number and controls",
    "cycle": "Class means on a ring",
    "patch": "Logit against τ",
    "effects": "Side effects on every output",
    "relu": "ReLU(s) + ReLU(−s)",
    "compare": "Against the second model",
    "training": "The shape during training",
    "zoo": "The zoo, side by side",
    "emergence": "An emergence sweep (SOURCE is its folder)",
    "evasion": "An evasion sweep (SOURCE is its folder)",
}
CHART_KINDS = tuple(name for name in KINDS if name not in (*PICTURES, "emergence", "evasion"))
# What a GIF or MP4 of each kind shows.
ANIMATED = {
    **dict.fromkeys(PICTURES, "a turn"),
    **dict.fromkeys(("patch", "relu"), "a τ sweep"),
    "layers": "the passage through the layers",
    "training": "training",
}
