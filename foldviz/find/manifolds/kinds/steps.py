"""Steps: runs or nested groups of like values, with no path between them."""

from foldviz.find.manifolds import names
from foldviz.find.manifolds.criteria import MARGIN
from foldviz.find.manifolds.likelihood import GROUPS
from foldviz.find.manifolds.manifold import Form, Manifold
from foldviz.find.manifolds.ordered import OrderedMeans


def _recognise(ordered: OrderedMeans) -> Form | None:
    share = ordered.shares.of(GROUPS)
    if ordered.steps_lead < MARGIN or share[0] < ordered.path_share[0]:
        return None
    starts = sorted(cut for _, cut, _ in ordered.splits)
    return Form(None, ties=ordered.ties_with_a_path(share), runs=(0, *starts), share=share)


STEPS = Manifold(
    names.STEPS,
    phrase="steps",
    predicate="changes in steps",
    meaning="Neighbouring values lie together in runs or nested groups, with no path between them.",
    interest=1.5,
    recognise=_recognise,
)
