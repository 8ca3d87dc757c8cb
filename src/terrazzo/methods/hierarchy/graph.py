"""The graph of the leaves: their histograms, and the evidence for a boundary between each pair."""

import numpy as np

from terrazzo.clustering.kmeans import fit_centres, nearest_centre
from terrazzo.clustering.points import sample_points
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import kernel, step
from terrazzo.core.threads import map_threads
from terrazzo.methods.hierarchy.costs import (
    COLOUR_STEP,
    COLOUR_WORDS,
    CONTRAST,
    LENGTH,
    SEPARATION,
    TEXTURE_STEP,
    TEXTURE_WORDS,
)
from terrazzo.methods.hierarchy.cues import Cues
from terrazzo.methods.hierarchy.scene import Scene, Sheet
from terrazzo.regions.adjacency import Edges, find_edges
from terrazzo.regions.merging import SIZE, Nodes, measure_nodes

f32 = np.float32
_CODEBOOK_SAMPLE = 2048
_SHORT_WALK, _LONG_WALK = 4, 30
_WORDS_AT_ONCE = 32  # divides both codebooks; bounds the memory of a walk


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
    colours, textures = words
    found = find_edges(leaves, cues.contrast[None], cues.coarse[None])
    moments = measure_nodes(leaves, count, scene.sheet.planes, found).moments
    histograms, places = count_words(leaves, colours, textures, count)
    edges = Edges(found.ends, np.hstack([found.sums, np.empty((len(found.ends), 3), f32)]))
    inertia = (0.3 * np.sqrt(moments[:, SIZE]) + 1e-6).astype(f32)
    _add_walk_cues(histograms, places * f32(scene.area**0.5), inertia, *edges)
    return Nodes(moments, np.sqrt(histograms, out=histograms)), edges


@kernel
def count_words(leaves: Labels, colours: Labels, textures: Labels, count: int) -> tuple[Array, Array]:
    """Each leaf's two normalised histograms, side by side, and its centroid."""
    histograms = np.zeros((count + 1, COLOUR_WORDS + TEXTURE_WORDS), f32)
    totals = np.zeros((count + 1, 4))
    slices, rows, columns = leaves.shape
    for line in range(slices * rows):
        z, y = divmod(line, rows)
        labels, colour, texture = leaves[z, y], colours[z >> 1, y >> 1], textures[z >> 1, y >> 1]
        start = 0
        for x in range(columns):
            label = np.uint32(labels[x])
            histograms[label, np.uint32(colour[x >> 1])] += 1
            histograms[label, np.uint32(COLOUR_WORDS + texture[x >> 1])] += 1
            if x + 1 == columns or labels[x + 1] != labels[x]:
                run = x + 1 - start
                totals[label, 0] += run * z
                totals[label, 1] += run * y
                totals[label, 2] += run * (x + start) / 2
                totals[label, 3] += run
                start = x + 1
    places = np.zeros((count + 1, 3), f32)
    for leaf in range(1, count + 1):
        gain = f32(1 / totals[leaf, 3])
        for word in range(histograms.shape[1]):
            histograms[leaf, word] *= gain
        for axis in range(3):
            places[leaf, axis] = totals[leaf, axis] * gain
    return histograms, places


@kernel
def _add_walk_cues(histograms: Array, places: Array, inertia: Array, ends: Array, sums: Array) -> None:
    """Fill in three cues that see past the two leaves of an edge, by random walks that avoid boundaries.

    Two compare the histograms met on short walks from either side. The third is how far apart long walks
    end: a boundary with a gap in it parts nothing, and a closed one much. It stands in for a spectral step.
    """
    ease = np.empty(len(ends), f32)
    for edge in range(len(ends)):
        ease[edge] = sums[edge, LENGTH] * np.exp(-3 * sums[edge, CONTRAST] / sums[edge, LENGTH])
    shared = np.zeros((2, len(ends)), f32)  # Bhattacharyya coefficients of colour and of texture
    for first in range(0, histograms.shape[1], _WORDS_AT_ONCE):
        met = _walk(histograms[:, first : first + _WORDS_AT_ONCE].copy(), inertia, ends, ease, _SHORT_WALK)
        _add_coefficients(met, ends, shared[int(first >= COLOUR_WORDS)])
    for edge in range(len(ends)):
        faces, colour = sums[edge, LENGTH], max(1 - shared[0, edge], 0)
        sums[edge, COLOUR_STEP] = faces * np.sqrt(colour)
        sums[edge, TEXTURE_STEP] = faces * np.sqrt(max(1 - shared[1, edge], 0))
        ease[edge] = faces * np.exp(-2 * sums[edge, CONTRAST] / faces - 9 * colour)
    reached = _walk(places, inertia, ends, ease, _LONG_WALK)
    for edge in range(len(ends)):
        total = f32(0)
        for axis in range(3):
            total += (reached[ends[edge, 0], axis] - reached[ends[edge, 1], axis]) ** 2
        sums[edge, SEPARATION] = sums[edge, LENGTH] * np.sqrt(total)


@step
def _add_coefficients(histograms: Array, ends: Array, totals: Array) -> None:
    for edge in range(len(ends)):
        ours, theirs, total = histograms[ends[edge, 0]], histograms[ends[edge, 1]], f32(0)
        for word in range(len(ours)):
            total += np.sqrt(ours[word] * theirs[word])
        totals[edge] += total


@kernel
def _walk(values: Array, inertia: Array, ends: Array, ease: Array, steps: int) -> Array:
    """Replace each leaf's values, `steps` times, by their average over it and its neighbours, in place."""
    totals = inertia.copy()
    for edge in range(len(ends)):
        totals[ends[edge, 0]] += ease[edge]
        totals[ends[edge, 1]] += ease[edge]
    current, following = values, np.empty_like(values)
    for _ in range(steps):
        _walk_once(current, following, inertia, totals, ends, ease)
        current, following = following, current
    return current


@step
def _walk_once(
    current: Array, following: Array, inertia: Array, totals: Array, ends: Array, ease: Array
) -> None:
    width = current.shape[1]
    for leaf in range(len(current)):
        share = inertia[leaf] / totals[leaf]
        for column in range(width):
            following[leaf, column] = share * current[leaf, column]
    for edge in range(len(ends)):
        low, high = np.uint32(ends[edge, 0]), np.uint32(ends[edge, 1])
        down, up = ease[edge] / totals[low], ease[edge] / totals[high]
        for column in range(width):
            following[low, column] += down * current[high, column]
        for column in range(width):
            following[high, column] += up * current[low, column]
