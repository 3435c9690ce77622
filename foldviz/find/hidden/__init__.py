"""The shapes that a hidden feature can have, one file each, and the search for them."""

from foldviz.find.hidden import clusters, fold, link, masked, ring, shell, xor
from foldviz.find.hidden.sought import SHAPES

SHAPES += [masked.Masked, fold.Fold, xor.Xor, ring.Ring, shell.Shell, link.Link, clusters.Clusters]
