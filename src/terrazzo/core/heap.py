"""A binary min-heap of int64 keys in a plain array, whose entry 0 holds the size."""

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.jit import inline


def new_heap(capacity: int) -> Array:
    return np.zeros(capacity + 2, np.int64)


@inline
def heap_key(priority: int, item: int) -> int:
    """One key that sorts by a 32-bit priority, then by item, so that ties always fall the same way."""
    return (priority << 32) | item


@inline
def heap_item(key: int) -> int:
    return key & 0xFFFFFFFF


@inline
def heap_push(heap: Array, key: int) -> None:
    heap[0] += 1
    slot = heap[0]
    while slot > 1 and heap[slot >> 1] > key:
        heap[slot] = heap[slot >> 1]
        slot >>= 1
    heap[slot] = key


@inline
def heap_pop(heap: Array) -> int:
    smallest: int = heap[1]
    size = heap[0] - 1
    heap[0] = size
    key = heap[size + 1]
    slot = 1
    while 2 * slot <= size:
        child = 2 * slot + (heap[2 * slot + 1] < heap[2 * slot])
        if heap[child] >= key:
            break
        heap[slot] = heap[child]
        slot = child
    heap[slot] = key
    return smallest
