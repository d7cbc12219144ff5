"""The samples that a release read wrongly. Today they must read otherwise, and the readers' tests say how."""

# For each release and reader: the sample, as `readings.json` names it, and what the release got wrong.
MISREAD = {
    "9d333d0": {
        "kernelbench-eval": {"cases/eval-mean-only-stats/eval_results.json": "A result with only a mean was skipped."},
        "kernelbench-timing": {
            "cases/renamed-problem/baseline_time_torch.json": "It joined another problem by number."
        },
        "manifests": {},
        "traces": {
            "cases/trace-names-its-timer/traces.jsonl": "It names its timer, and was said to be timed by CUPTI."
        },
        "triton-csv": {
            "cases/triton-mixed-metrics/bare.csv": "TFLOPS and GB/s were published as milliseconds.",
            "cases/triton-mixed-metrics/captioned.csv": "TFLOPS and GB/s were published as milliseconds.",
            "cases/triton-odd-columns/average-row.csv": "The row of averages was a workload.",
            "cases/triton-odd-columns/error-cell.csv": "A spreadsheet's error was a workload.",
            "cases/triton-odd-columns/speedup-column.csv": "The speed-up was an implementation.",
            "cases/triton-odd-columns/suffix-unit.csv": "Microseconds were published as milliseconds.",
            "cases/triton-second-header/conflict.csv": "The second table's times were published as the first's.",
            "cases/triton-time-beside-rates/table.csv": "It was refused, although one column holds times.",
        },
    },
}

# The same for the release's own inputs. These name a problem 91 that is not upstream's, and joined it by number.
MISREAD_INPUTS = {"9d333d0": {f"{gpu}/baseline_time_torch.json" for gpu in ("h100", "mi300x", "gb200")}}

# Runs that held a record in the release's site, and may not lead. These two are inconclusive reruns.
WRONG_HOLDERS = {"9d333d0": {"01a2aeab-37a0-7e91-968a-a1b86eb47f53", "01a2aeab-3884-7526-97b2-3fa47c473f96"}}
