"""One module for each kind of thing that can be measured. `wire.KINDS` tells the supervisor their names."""

from kernelindex_runner.children.kinds.pytorch_module import ModuleProblem
from kernelindex_runner.children.kinds.solution import DefinitionProblem
from kernelindex_runner.children.problem import Problem

PROBLEMS: dict[str, type[Problem]] = {"pytorch_module": ModuleProblem, "solution": DefinitionProblem}
