import json
from importlib.resources import files

from jsonschema import Draft202012Validator

SCHEMA = Draft202012Validator(json.loads(files("kernelindex_runner").joinpath("result.schema.json").read_text()))
