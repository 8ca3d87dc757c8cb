"""Sets the powers in the hierarchy's cost, on the training photographs and on mosaics cut from them.

Run `python -m benchmarks.tuning`; it takes a few minutes and prints weights for `costs.py`.
"""

import functools
from dataclasses import replace

import numpy as np
from scipy import ndimage, sparse

import terrazzo as tz
from benchmarks.material import berkeley
from terrazzo.core.threads import use_workers
from terrazzo.methods.hierarchy.costs import Weights, price
from terrazzo.methods.hierarchy.method import RUNG, context_of, leaf_graph
from terrazzo.methods.hierarchy.scene import Scene
from terrazzo.regions.components import merged_groups
from terrazzo.regions.merging import merge_regions
from terrazzo.regions.nodes import Nodes


class Case:
    """One image's leaves and their overlap with each truth, so that a trial only merges and counts."""

    def __init__(self, image, truths, count=None):
        is_photo = image.ndim == 3
        field = replace((tz.Colour() if is_photo else tz.Grey()).field_of(tz.Image(image)), is_view=is_photo)
        scene = Scene.of(field, 0)
        self.context, self.count = context_of(scene, field), count
        leaves, self.nodes, self.edges = leaf_graph(scene, field, self.context)
        ones = np.ones(leaves.size)
        tables = [sparse.coo_array((ones, (leaves.ravel(), t.ravel()))).tocsc() for t in truths]
        tables = [table[:, table.sum(axis=0) > 0] for table in tables]
        self.overlaps, self.truths = sparse.hstack(tables).tocoo(), len(truths)

    def merit(self, weights):
        """Covering + 0.7 PRI - 0.12 VI, which weighs the three by their spread between methods."""
        nodes = Nodes(*(array.copy() for array in self.nodes))
        pricing = functools.partial(price, weights, self.context)
        pairs, levels = merge_regions(nodes, self.edges, pricing, RUNG, np.inf if self.count else 0)
        if self.count:
            pairs = pairs[np.argsort(levels, kind="stable")[: 1 - self.count]]
        groups, width = merged_groups(pairs, len(nodes.moments)), self.overlaps.shape[1]
        cells = (groups[self.overlaps.row] - 1) * width + self.overlaps.col
        joint = np.bincount(cells, self.overlaps.data, groups.max() * width).reshape(-1, width)
        joint /= joint.sum() / self.truths
        ours, theirs, shared = joint.sum(1) / self.truths, joint.sum(0), joint[joint > 0]
        covering = theirs @ (joint / (ours[:, None] + theirs - joint)).max(0) / self.truths
        rand = 1 - ours @ ours - (theirs @ theirs - 2 * shared @ shared) / self.truths
        variation = (
            ours @ np.log2(ours) + (theirs @ np.log2(theirs) - 2 * shared @ np.log2(shared)) / self.truths
        )
        return covering + 0.7 * rand - 0.12 * variation


def mosaics(photos, count, rng, side=440):
    """Voronoi cells filled with grey textures from inside the regions that people drew."""
    textures = []
    for photo, truths in photos:
        grey, truth = photo @ [0.299, 0.587, 0.114], sorted(truths, key=np.max)[len(truths) // 2]
        for label in np.flatnonzero(np.bincount(truth.ravel()) > 15000):
            room = ndimage.distance_transform_cdt(np.pad(truth == label, 1))[1:-1, 1:-1]
            (y, x), reach = np.unravel_index(room.argmax(), room.shape), room.max() - 3
            crop = grey[y - reach : y + reach, x - reach : x + reach]
            is_even = ndimage.gaussian_filter(crop, 12).std() < 0.6 * crop.std()
            if reach >= 45 and is_even and np.abs(np.diff(crop)).mean() > 2.5:
                textures.append(crop)
    places = np.indices((side, side)).transpose(1, 2, 0)[:, :, None]
    for cells in rng.integers(3, 11, count):
        truth = np.square(places - rng.uniform(0, side, (cells, 2))).sum(-1).argmin(-1)
        chosen = (np.rot90(textures[i], rng.integers(4)) for i in rng.choice(len(textures), cells, False))
        yield truth.choose([np.pad(crop, side, "reflect")[:side, :side] for crop in chosen]), [truth], cells


def main(steps=80):
    rng, photos = np.random.default_rng(0), berkeley("train")
    turned = [(np.rot90(photo), [np.rot90(t) for t in truths]) for photo, truths in photos]
    cases, textured = [Case(*p) for p in photos + turned], [Case(*m) for m in mosaics(photos, 120, rng)]
    # The powers have a common factor that changes nothing, so one of them stays fixed.
    jitter = np.array(Weights(*[0.13] * len(Weights._fields))._replace(offset=0.35, size=0.07, histogram=0))
    history = [np.array(Weights())]
    for _ in range(steps):  # an evolution strategy: the scores are too rough for gradients
        slope = 0
        for push in rng.standard_normal((50, len(jitter))):
            batch = [*((case, 1 / 8) for case in rng.choice(cases, 8)), (rng.choice(textured), 0.15)]
            up, down = (Weights(*(history[-1] + sign * jitter * push)) for sign in (1, -1))
            slope += push * sum(share * (case.merit(up) - case.merit(down)) for case, share in batch)
        history.append(history[-1] + 0.45 * jitter * slope)
    print(Weights(*np.mean(history[steps // 3 :], axis=0).round(2).tolist()))


if __name__ == "__main__":
    with use_workers(1):
        main()
