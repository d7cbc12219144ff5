from reruns.models.files import RecordedInput, RecordedTensor, ReviewedFile, TensorPart
from reruns.models.jobs import Job, Rerun
from reruns.models.runners import Offer, Runner

__all__ = ["Job", "Offer", "RecordedInput", "RecordedTensor", "Rerun", "ReviewedFile", "Runner", "TensorPart"]
