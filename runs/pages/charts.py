from kernelindex.lib.web.charts import Axis, Dot, Plot, Series
from runs.display.figures import figure_of, format_figure, metric_with_unit
from runs.display.formatting import rate_number
from runs.display.looks import looks_of
from runs.display.warnings import labels_of
from runs.models import Run
from runs.queries.sweeps import Sweep


def sweep_chart(sweep: Sweep, chosen_key: str) -> Plot:
    def y_label(figure: float) -> str:
        # A rate's unit is too long for the margin, and stands in the axis's title.
        return rate_number(figure) if sweep.metric.is_rate else format_figure(figure, sweep.metric)

    def dot(run: Run) -> Dot:
        label = " · ".join([f"{run.implementation.title}: {figure_of(run)}", *labels_of(run)])
        return Dot(sweep.positions[run.group_id], run.figure or 1, label, run.get_absolute_url())

    looks = looks_of(sweep.series)
    series = [Series.joined(name, map(dot, runs), looks[name]) for name, runs in sweep.series.items()]
    better = "higher" if sweep.metric.is_rate else "lower"
    y_title = f"{metric_with_unit(sweep.metric)} ({better} is better)"
    return Plot(
        x=Axis.of_sizes(sweep.axis, sweep.positions.values()),
        y=Axis.log(y_title, (dot.y for each in series for dot in each.dots), y_label),
        series=series,
        x_rule=sweep.positions.get(chosen_key),
    )
