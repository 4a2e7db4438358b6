"""Pictures of the help-desk requests: which are classified rightly, and how that grows with the examples."""

from dataclasses import replace

import numpy as np

from hierviz.results.figures.axes import axis, hidden_axis, top_legend
from hierviz.results.figures.common import Figure, dots, figure, line, text
from hierviz.results.figures.palette import ACCENT, CONTRAST, MUTED
from hierviz.teaching.lessons.toys.requests import SIZES, Requests

HEIGHT = 440


def requests_figure(state: Requests) -> Figure:
    """Draw a row for each class, and a mark for each of its requests, with the right ones first."""
    classes, answers = list(state.tree.leaves), state.answers
    answers = answers.assign(is_wrong=answers["label"] != answers["given"]).sort_values("is_wrong", kind="stable")
    across, down = answers.groupby("label").cumcount().to_numpy(), answers["label"].map(classes.index).to_numpy()
    is_wrong = answers["is_wrong"].to_numpy()
    marker = {"color": np.where(is_wrong, MUTED, ACCENT).tolist(), "size": np.where(is_wrong, 10, 22).tolist()}
    marker |= {"symbol": np.where(is_wrong, "x", "circle").tolist(), "opacity": 1, "line": {"width": 0}}
    hover = [f"{text(request)}<br>→ {text(given)}" for request, given in answers[["request", "given"]].to_numpy()]
    y = axis(tickvals=list(range(len(classes))), ticktext=list(map(text, classes)), showgrid=False)
    y |= {"range": [len(classes) - 0.4, -0.6], "zeroline": False}
    title = {"text": f"<b>{state.accuracy:.0%} right</b>", "showarrow": False, "font": {"size": 20}}
    title |= {"xref": "paper", "yref": "paper", "x": 0.5, "y": 1, "yanchor": "bottom"}
    x, margin = hidden_axis(range=[-0.6, across.max() + 0.6]), {"l": 8, "r": 8, "t": 36, "b": 8}
    return figure([dots(across, down, hover, marker)], HEIGHT, xaxis=x, yaxis=y, annotations=[title], margin=margin)


def curves_figure(state: Requests) -> Figure:
    """Draw the accuracy at each number of examples so far."""
    sizes, named = [size for size in SIZES if size <= state.n_examples], replace(state, has_muddled_names=False)
    ways = [("with names", named, ACCENT), ("without", state.unnamed, MUTED)]
    ways += [("muddled", state, CONTRAST)] if state.has_muddled_names else []
    traces = []
    for name, way, colour in ways:
        accuracies = [replace(way, n_examples=size).accuracy for size in sizes]
        traces.append(
            line(range(len(sizes)), accuracies, colour, 2.5, name=name, mode="lines+markers", marker={"size": 10})
        )
    x = axis("examples of each class", tickvals=list(range(len(SIZES))), ticktext=list(map(str, SIZES)))
    x |= {"range": [-0.3, len(SIZES) - 0.7], "showgrid": False, "zeroline": False}
    y, legend = axis(range=[0, 0.8], tickformat=".0%"), top_legend()["legend"] | {"font": {"size": 14}}
    return figure(traces, HEIGHT, xaxis=x, yaxis=y, showlegend=True, legend=legend)
