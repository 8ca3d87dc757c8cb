"""Files to files: one image, or many whose classes agree."""

from terrazzo.batch.job import Outcome
from terrazzo.batch.many import segment_files
from terrazzo.batch.one import segment_file

__all__ = ["Outcome", "segment_file", "segment_files"]
