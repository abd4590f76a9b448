"""Runs printed rules on a table's own cells. It reads only the text, and imports no gbviz."""

import ast
import re

import numpy as np
import pandas as pd

QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
NAME = rf"(?:{QUOTED}|\w+)"
SET = rf"\{{(?:{QUOTED}(?:, )?)*\}}"
FUNCTIONS = {
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "softmax": lambda scores: np.exp(scores) / np.exp(scores).sum(),
}


def python(text):
    """Our signs as Python's, outside quotes."""
    signs = {"−": "-", "×": "*", "≤": "<="}
    return re.sub(rf"{QUOTED}|[−×≤]", lambda found: signs.get(found[0], found[0]), text)


def literal(text):
    return eval(python(text), {"inf": np.inf})


def name_of(text):
    return ast.literal_eval(text) if text[0] in "'\"" else text


def question(text):
    """A function of a row."""
    name, test, tail = re.fullmatch(
        rf"({NAME}) (is present|(?:not )?in {SET}|≤ (?:{QUOTED}|\S+))"
        r"( or \1 is missing| and \1 is present|)",
        text,
    ).groups()
    name, operand = name_of(name), re.sub(r"^(is present|not in|in|≤) ?", "", test)
    operand = operand and literal(operand)

    def ask(row):
        cell = row[name]
        if pd.isna(cell):
            return tail.endswith("missing")
        if test.startswith("≤"):
            return cell <= (pd.Timestamp(operand) if isinstance(operand, str) else operand)
        return test == "is present" or (str(cell) in operand) != test.startswith("not")

    return ask


def without_comment(line):
    return re.match(rf"(?:{QUOTED}|[^#])*", line)[0].strip()


def branch(lines):
    """The function of a row that the next lines spell."""
    line = next(lines)
    if not line.startswith("if "):
        answer = literal(line.split(" = ", 1)[1])
        return lambda row: {answer: 1.0} if line.startswith("vote") else answer
    if marker := re.fullmatch(rf"if ([−\d]\S*) ≤ ({NAME}) ≤ (\S+):", line):
        assert next(lines) == f"{marker[2]} = missing"
        low, name, high = literal(marker[1]), name_of(marker[2]), literal(marker[3])
        rest = branch(lines)
        return lambda row: rest({**row, name: None} if low <= row[name] <= high else row)
    if gap := re.fullmatch(rf"if ({NAME}) is missing:", line):
        name, fill, rest = name_of(gap[1]), literal(next(lines).split(" = ")[1]), branch(lines)
        return lambda row: rest({**row, name: fill} if np.isnan(row[name]) else row)
    ask, yes = question(line[3:-1]), branch(lines)
    assert next(lines) == "else:"
    no = branch(lines)
    return lambda row: yes(row) if ask(row) else no(row)


def answers(listing, rows, classes):
    """The tree's weight, the class that it serves if only one, and (rows, outputs) answers."""
    heading = listing.split("\n")[0]
    weight = re.search(r"(?:: adds|has weight) (\S+)", heading)
    served = re.search(rf"(?:scores|its answer) for ({QUOTED})", heading)
    lines = filter(None, map(without_comment, listing.splitlines()))
    found = list(map(branch(lines), rows))
    assert next(lines, None) is None
    if served:
        found = [{literal(served[1]): answer} for answer in found]
    if isinstance(found[0], dict):
        found = [[answer.get(name, 0.0) for name in classes] for answer in found]
    weight = literal(weight[1]) if weight else 1.0
    return weight, served and served[1], np.reshape(found, (len(rows), -1))


def lowest_with_half(values, weights):
    return min(value for value in values if weights[values <= value].sum() >= weights.sum() / 2)


def run(listings, table, classes=()):
    """(rows,) predictions or (rows, classes) chances, from every tree's listing."""
    rows = table.to_dict("records")
    formulas = re.findall(r"^# (?!Tree )(.*) = (.*)$", listings[0], re.MULTILINE)
    total, combined = formulas[0]
    count = int(re.search(r"trees 0 to (\d+)", combined)[1]) + 1
    weights, served, values = zip(
        *(answers(listing, rows, classes) for listing in listings[:count]), strict=True
    )
    weights, values = np.array(weights), np.array(values)
    scores = np.tensordot(weights, values, 1)
    if " + the sum over" in combined:
        start = combined.rsplit(" + the sum over", 1)[0]
        if offset := re.fullmatch(rf"(\S+) \+ ({NAME})", start):
            start = offset[1]
            scores += table[[name_of(offset[2])]].to_numpy()
        base = literal(start)
        scores += [base[name] for name in classes] if isinstance(base, dict) else base
    elif combined.startswith("the lowest answer"):
        scores = np.array([[lowest_with_half(each, weights)] for each in values[:, :, 0].T])
    else:
        scores /= weights[[each == served[0] for each in served]].sum()
    scores = scores[:, 0] if scores.shape[1] == 1 else scores
    if len(formulas) == 1:
        return scores
    result, link = formulas[1]
    linked = np.array([eval(python(link), {**FUNCTIONS, total: score}) for score in scores])
    if result.startswith("chance of"):
        named = literal(result.removeprefix("chance of "))
        return np.column_stack([linked if name == named else 1 - linked for name in classes])
    return linked
