"""Every limit that decides where the search looks and what it names, each with its reason.

Scores are AUCs on validation rows, unless a name says otherwise.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Criteria:
    # Proposing subspaces
    always_pursued: int = 64  # up to this width, projection pursuit costs next to nothing
    readable: float = 0.8  # from here a fit is worth starting again from its own axes
    beyond_memory: float = 0.05  # by which the model's axes must beat what it could have memorised
    far_behind: float = 0.15  # a subspace this far below the best holds too little to pursue
    promise: float = 0.03  # the gain over a linear probe that makes refining a wide layer pay
    sharp: float = 0.97  # a subspace that reads this well needs no sharpening
    flawless: float = 0.99  # and one that reads this well needs no refining at all
    telling: float = 6.0  # in standard errors, the label's chi-square over a grid of a subspace
    same_subspace: float = 0.95  # the cosine from which two proposals are one

    # Selecting a shape
    tolerance: float = 0.03  # how far a shape's own read-out may trail a free probe
    widest_tolerance: float = 0.06  # or this far, where that is within sampling error
    errors: float = 2.5  # a difference within this many standard errors may be luck
    weakest: float = 0.78  # below this, many shapes fit about equally
    tie: float = 0.005  # two fits this close read equally well, however many the rows
    small_gain: float = 0.01  # another axis, or another reader, must gain this much

    # Fold
    thinnest_wall: float = 0.05  # the lesser wall's share; thinner, and it is one-sided

    # XOR and ring
    emptiest_sector: float = 0.15  # of its even share of the rows
    one_piece: float = 0.75  # of a class: halfway from one of its two quadrants to all of it
    in_pieces: float = 0.85  # cut in two, a bell keeps 64% between the halves, an even band 75%
    smallest_piece: float = 0.15  # less than this share is strays
    lopsided: float = 0.25  # in radii, how far a turn of one period may leave the cloud
    strong_harmonic: float = 0.6  # of the strongest harmonic's amplitude
    ring_hole: float = 0.4  # in radii
    fullest_hole: float = 0.15  # the share of rows that may lie in it
    uneven_radii: float = 1.7  # the farthest sector's radius over the nearest's
    shares_plane: float = 0.85  # from here another label shares the plane, or gives a side

    # Shell
    one_sided: float = 0.3  # the length of the outer class's mean direction
    two_sided: float = 0.55  # how much of its even share the outer class has in any direction
    wider_shell: float = 0.003  # what more dimensions must gain

    # Clusters
    # Of relabellings, where clusters span only a shape's own axes. A dozen on a ring have too few
    # labellings for the common margin.
    relabelled: float = 0.03
    coincide: float = 0.15  # in spreads, how near two clusters must land to count as one

    # Masking
    masked_reads: float = 0.85  # what one plain direction must read
    uneven_outliers: float = 0.08  # a class with this much more of them has a fold's wall
    fewest_unseen_groups: int = 50  # to fit a probe on held-out rows alone
    fewest_unseen_rows: int = 100  # of each class, likewise


CRITERIA = Criteria()
