"""The figures that decide a variable's kind. Those in other files bound time and memory, or set
how finely something is fitted."""

# Log-likelihood by which a name must beat its nearest rival: odds of 20 to 1. Less is a tie.
MARGIN = 3.0
# Of the variation between values. A smaller part is reported, but does not change the name.
SLIGHT = 0.05
# Of that variation. No rival is blamed for a misfit this small, and no such part is reported.
NEGLIGIBLE = 0.01
# The chance that a whole table of layers and variables shows an order where there is none.
FALSE_ORDER_RATE = 0.01
# For the tests of which one shape takes many: each direction, period and column has its own.
BY_CHANCE = 0.001

FEWEST_VALUES = 5  # fewer have so few orders that none could beat shuffled values
FEWEST_PLACES = 12  # for a pair, since each of its two numbers must beat shuffling by itself
FEWEST_TURNS = 1.8  # with fewer, nothing is seen to repeat
WIDEST_GAP = 0.3  # of a period: across a wider gap in the table, a cycle cannot be seen to close
# Squared distance between the ends, over that of an ordinary step. A real loop's steps differ by
# less: in GPT-2, December to January is the longest step, at 1.4.
OPEN_ENDS = 2.0
FLAT = 0.1  # an ellipse whose minor axis has less of the major one's variance is no circle
FAINT = 0.1  # R² on unseen values, below which a shape is called faint and is never put first
# Of a column's variance. If no more varies apart from the variable, the two cannot be separated.
INSEPARABLE = 0.03
# A value this many times farther out than most, in squared distance, would decide any fit alone.
OUTLYING = 10.0
# Neatness that classes need to be given an order. A filled disc gets 0.89 of the first.
ON_A_CURVE = 0.92
ON_A_LINE = 0.9
# Of the range, between a value and where even spacing would put it. Past it, ranks are tried too.
CROWDED = 0.2
# A period with this many times the variance of all else but the line, or of the median frequency
# of a loop, stands out by its size alone.
DOMINANT = 4.0
# Of a sheet's variance must remain beside clusters of places. A real map of names keeps about half.
SHEET_REMAINS = 1 / 3
