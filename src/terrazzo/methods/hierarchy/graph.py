"""The graph of the leaves: their histograms, and the evidence for a boundary between each pair."""

from collections.abc import Sequence

import numpy as np

from terrazzo.clustering.kmeans import fit_centres, nearest_centre
from terrazzo.clustering.points import sample_points
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import inline, step
from terrazzo.core.threads import alongside, map_threads
from terrazzo.methods.hierarchy.costs import COLOUR_WORDS, TEXTURE_WORDS
from terrazzo.methods.hierarchy.cues import Cues
from terrazzo.methods.hierarchy.scene import Scene, Sheet
from terrazzo.methods.hierarchy.walks import histogram_steps
from terrazzo.regions.adjacency import NO_EDGES, Edges, find_edges
from terrazzo.regions.nodes import SIZE, Nodes, add_perimeters, measure_nodes

f32 = np.float32
_CODEBOOK_SAMPLE = 2048


def learn_codebooks(scene: Scene, cues: Cues) -> list[Array]:
    """The words for colours and for textures, from a sample of the image itself."""

    def learn(book: tuple[Sheet, int]) -> Array:
        sheet, size = book
        points = sample_points(sheet.planes, sheet.valid, _CODEBOOK_SAMPLE, scene.seed)
        return fit_centres(points, size, seed=scene.seed, iterations=4)

    return map_threads(learn, [(cues.colours, COLOUR_WORDS), (cues.textures, TEXTURE_WORDS)])


def words_of(cues: Cues, codebooks: list[Array]) -> list[Labels]:
    """Each pixel's colour word and texture word, at half size."""
    return [
        nearest_centre(sheet.planes.reshape(len(sheet.planes), -1), book).reshape(sheet.planes.shape[1:])
        for sheet, book in zip((cues.colours, cues.textures), codebooks, strict=True)
    ]


def describe_leaves(
    scene: Scene, cues: Cues, words: list[Labels], leaves: Labels, count: int
) -> tuple[Nodes, Edges]:
    edges, measured = alongside(
        lambda: find_edges(leaves, cues.contrast[None], cues.coarse[None]),
        lambda: (
            measure_nodes(leaves, count, scene.sheet.planes, NO_EDGES),
            count_words(leaves, words, count),
        ),
    )
    nodes, histograms = measured
    add_perimeters(*edges, nodes.moments)
    steps = histogram_steps(histograms, nodes.moments[:, SIZE], edges)
    roots = np.sqrt(histograms, out=histograms)
    return Nodes(nodes.moments, roots), Edges(edges.ends, np.hstack([edges.sums, steps]))


def count_words(leaves: Labels, words: Sequence[Labels], count: int) -> Array:
    """Each leaf's two normalised histograms, side by side."""
    histograms = np.zeros((count + 1, COLOUR_WORDS + TEXTURE_WORDS), f32)
    _count_words(leaves, words[0], words[1], histograms)
    return histograms


@step
def _count_words(leaves: Labels, colours: Labels, textures: Labels, histograms: Array) -> None:
    slices, rows, columns = leaves.shape
    for line in range(slices * rows):
        z, y = divmod(line, rows)
        labels, colour, texture = leaves[z, y], colours[z >> 1, y >> 1], textures[z >> 1, y >> 1]
        for x in range(columns):
            label = np.uint32(labels[x])
            histograms[label, np.uint32(colour[x >> 1])] += 1
            histograms[label, np.uint32(COLOUR_WORDS + texture[x >> 1])] += 1
    for leaf in range(len(histograms)):
        _normalise(histograms[leaf, :COLOUR_WORDS])
        _normalise(histograms[leaf, COLOUR_WORDS:])


@inline
def _normalise(counts: Array) -> None:
    total = f32(0)
    for word in range(len(counts)):
        total += counts[word]
    for word in range(len(counts)):
        counts[word] /= max(total, f32(1))
