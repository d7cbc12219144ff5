"""The sentence behind each term of art. Pages link to these, and docs/users/glossary.md repeats them."""

from runs.policy import evidence

TERMS = {
    "primitive": (
        "A standard computation, such as GEMM or RMSNorm, under which the results of every source are gathered."
    ),
    "shape": "The sizes that a primitive was run at, such as m, n and k for a GEMM.",
    "pass": "Which part of a training step was timed: the forward pass, the backward pass, or both together.",
    "variant": "A setting other than shape and dtype that changes the work, such as an fp8 KV cache.",
    "case": (
        "One primitive with one shape, dtype, pass and variant; runs compete only on the same case and GPU. "
        "In a project's history, it is one benchmark on one machine."
    ),
    "maker": "Who is credited with a kernel: a project such as vLLM, a person, or the language model that wrote it.",
    "runner-up": "The fastest run of the same case and GPU by another maker.",
    "lead": "How many times as fast the fastest known run is as the runner-up.",
    "floor": (
        "An estimate of the least time that a GPU needs for the work, from its peak arithmetic rate and its memory "
        "bandwidth, whichever takes longer."
    ),
    "share of the floor": (
        "The floor divided by the measured time: at 100% a kernel is at the hardware's limit, and at 50% it could at "
        "best be twice as fast."
    ),
    "roofline": "The floor drawn as a line of the highest throughput that a GPU can reach.",
    "compute-bound": "The arithmetic takes longer than moving the data, so the GPU's peak FLOP/s sets the floor.",
    "memory-bound": "Moving the data takes longer than the arithmetic, so the GPU's memory bandwidth sets the floor.",
    "fits in cache": (
        "The data is small enough for the GPU's L2 cache, which is faster than its memory, so a run may beat the floor."
    ),
    "peak memory": "The most GPU memory that was in use at once during a run, as its source reports it.",
    "plan": (
        "The primitives that one step of a model runs, with their shapes and the fastest known kernel for each; it is "
        "no benchmark of the whole model."
    ),
    "prefill": "The phase in which a model reads the whole prompt at once.",
    "decode": "The phase in which a model writes one token at a time for each sequence of a batch.",
    "tensor parallelism": "Splitting each layer of a model over several GPUs, so that each works on a smaller shape.",
    "nearest case": (
        "The measured case most like one that nobody has measured; its time is a hint, and counts in no total."
    ),
    "run": "One measurement of one implementation on one workload and machine, which never changes once published.",
    "operation": (
        "One source's definition of what is computed, such as a KernelBench problem, whatever code computes it."
    ),
    "workload": "The concrete shapes, dtypes and settings that an operation was given.",
    "suite": "A list of cases that are measured together, and have one figure between them.",
    "implementation": "One revision of the code that computes an operation.",
    "protocol": "How the time was taken: the benchmark program, its timer and the statistic that it reports.",
    "environment": "The GPU and the software that a run used.",
    "metric": "What a run's primary figure measures, and in which unit: a latency, a score or a rate.",
    "score": "One time for a whole suite of cases, such as their geometric mean, where lower is better.",
    "rate": "Work done in a second, such as GB/s or TFLOPS, where higher is better.",
    "comparison group": (
        "The runs that did the same work and were timed in the same way, on the same hardware and software; only these"
        " are ranked against each other."
    ),
    "comparison key": "The id of a comparison group, which is a hash of all that its runs have in common.",
    "source-native": (
        "The figures are ranked just as their source published them, so two share a rank only when they are equal."
    ),
    "strict": (
        "The figures were timed by this site's own program, and two share a rank when their 95% intervals overlap or "
        "they are within 2%."
    ),
    "rank": "A run's place in its comparison group, fastest first; equal runs share a place, as in 1, 2, 2, 3.",
    "record": "A figure that was the best in its comparison group on the day it was measured.",
    "fastest known": (
        "The best figure that any source has for the same computation, sizes, dtype and pass on one GPU model, though "
        "sources time in different ways."
    ),
    "baseline": "The implementation that a source compares the others with, such as PyTorch in eager mode.",
    "speed-up": (
        "How many times as fast a run is as its group's baseline or, in a group without one, as its fastest run."
    ),
    "leaderboard": (
        "The authors or models that ran one suite of problems on the same GPU, precision, baseline and revision, in "
        "order."
    ),
    "coverage": "The share of a suite's problems that an entry has a result for, right or wrong.",
    "correctness": "The share of all a suite's problems that an entry got right, so a missing problem counts as wrong.",
    "fast_p": (
        "The share of all a suite's problems on which an entry is correct and more than p times as fast as the "
        "baseline."
    ),
    "mean speed-up": (
        "The geometric mean of an entry's speed-ups over a suite's problems, with a missing, wrong or very slow kernel "
        "counted as 0.1×."
    ),
    "evaluation": "One author's kernels for one level of KernelBench, measured on one machine at one precision.",
    "pass@k": "The chance that at least one of k samples for a problem is correct, averaged over the level's problems.",
    "weak problem": (
        "A KernelBench problem whose check of correctness passes an answer that skips the work, such as all zeros, so "
        "that a speed-up on it may mean nothing."
    ),
    "caveat": "A reason to read a figure with care, such as noisy samples or a rival too close to tell apart.",
    "manifest": "The JSON document that states exactly what was measured.",
    "digest": (
        "A SHA-256 fingerprint of a manifest, which changes if any fact in it does, so that you can check what you "
        "cite."
    ),
    "cited table": (
        "A ranking, comparison or leaderboard that is kept for good as it stood, and says what has changed since."
    ),
    "snapshot": "A dated copy of the whole catalog, in files that never change, for papers to cite.",
    "superseded": "Replaced by a newer measurement from the same source and machine; the old run keeps its page.",
    "retracted": "Withdrawn for a stated reason; the run keeps its page and leaves all ranks and lists.",
    "disputed": "A moderator doubts the figure; the run keeps its rank until the doubt is settled.",
    "held for review": "The figure looks too fast to be true, so it is not ranked until a moderator has checked it.",
    "level": (
        "The figure that a project's benchmark has kept to since its last real change, with its noise averaged out."
    ),
    "noise": (
        "How much a benchmark's figure varies from commit to commit without a real change: one standard deviation, as "
        "a share of its level."
    ),
    "real change": "A step of 2% or more in a benchmark's history, which its noise does not explain.",
    "note": "A signed-in user's account of trying a run, which never changes its rank or evidence level.",
    "runner": "A machine that this site trusts to measure runs again, and that signs each result.",
    "rerun": (
        "A runner's new measurement of a published run, on the same GPU model, which is published as a run of its own."
    ),
    "freshness": "A run is “not re-observed recently” when nobody has measured it in the last 180 days.",
    "evidence level": "How far a figure has been checked: Reported, Reproducible, Verified or Replicated.",
    "upstream": (
        "The repository or dataset that a source publishes its figures in, and that this site copies them from."
    ),
    **evidence.MEANINGS,
}


def anchor(term: str) -> str:
    return term.replace(" ", "-")
