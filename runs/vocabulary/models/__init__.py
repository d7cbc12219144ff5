"""Language models: their sizes, the ones that the site lists, and the steps that running one takes."""

from runs.vocabulary.models.listed import MODELS, Model
from runs.vocabulary.models.names import find_model, find_models

__all__ = ["MODELS", "Model", "find_model", "find_models"]
