"""config.json files: a small invented one, and the real ones that aiconfigurator keeps."""

import json

from tests.support.needs import shared

CONFIGS_FOLDER = "aic-core/src/aiconfigurator_core/model_configs"


def config(**changes):
    """A change to None leaves the field out."""
    fields = {
        "model_type": "llama",
        "num_hidden_layers": 4,
        "hidden_size": 512,
        "num_attention_heads": 8,
        "num_key_value_heads": 2,
        "intermediate_size": 1536,
        "vocab_size": 1000,
    }
    return {name: value for name, value in (fields | changes).items() if value is not None}


def real_configs(root=None):
    """The text of each, by its Hugging Face id."""
    paths = sorted(((root or shared("data/aiconfigurator")) / CONFIGS_FOLDER).glob("*_config.json"))
    own = [path for path in paths if "hf_quant" not in path.name]
    return {path.name.removesuffix("_config.json").replace("--", "/"): path.read_text() for path in own}


def real_config(hugging_face_id):
    return json.loads(real_configs()[hugging_face_id])
