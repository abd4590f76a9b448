"""The terms that the window uses, each with a plain explanation. Tooltips and Help read this."""

import re
from functools import lru_cache
from typing import NamedTuple


class Term(NamedTuple):
    name: str
    pattern: str  # the ways in which it is written; by default, its name with or without an s
    meaning: str


def _term(name: str, meaning: str, pattern: str = "") -> Term:
    return Term(name, pattern or f"{re.escape(name)}s?", meaning)


# fmt: off
GLOSSARY = (
    _term("Accuracy", "The share of rows whose predicted class is right."),
    _term("AUC", "The chance that a row of a class is ranked above a row of another. 1 is perfect,"
          " and 0.5 is guessing. Over two classes, it is the mean of each against the rest."),
    _term("Average precision", "Of the rows that are ranked at least as high as a row of a class,"
          " the share in that class, on average. It suits a rare class.",
          r"(?:average|avg\.) precision"),
    _term("Base score", "The one number from which every row's score starts. With an offset, it is"
          " the constant to add to the offsets that fits the training rows best."),
    _term("Boosting", "Building a model from many small trees, each of which corrects a little of"
          " what the trees before it get wrong."),
    _term("Brier score", "The mean squared error of predicted probabilities. 0 is perfect."),
    _term("Class weights", "How many times the rows of each class count. Balanced weights give"
          " every class the same total, so a rare class's predicted probability comes out higher"
          " than its real frequency.", "class weights?"),
    _term("Confusion", "A table that counts the rows of each actual class by the class that was"
          " predicted. Right answers lie on its diagonal."),
    _term("Depth", "The most questions that a tree asks of one row."),
    _term("Deviance", "The error for counts and amounts, which allows larger misses where the"
          " prediction is larger. 0 is perfect."),
    _term("Error rate", "The share of rows whose predicted class is wrong."),
    _term("Factor", "What a step multiplies the prediction by under a log link: exp(step)."),
    _term("Feature", "A column that the model may ask about."),
    _term("First guess", "What the model predicts before it has any tree, such as the mean of"
          " the target. Only an offset makes it differ from row to row.", "first guess|same guess"),
    _term("Followed row", "The one row whose path and prediction every view marks, in purple."),
    _term("G", "The sum of the gradients of a node's rows: which way, and how hard, they pull.",
          "(?-i:G²?)"),
    _term("Gain", "How much a split lowers the error of its rows. A tree takes the split with"
          " the highest gain."),
    _term("Gamma loss", "For amounts above 0, such as the size of a claim. It judges a miss by the"
          " ratio of actual to predicted: its gradient is 1 − actual ÷ prediction.", "gamma"),
    _term("Given rows", "Rows of which some may have trained the model, or that do not fit it."
          " Their scores are no fair test.", "given(?: rows?)?$|given rows?"),
    _term("Gradient", "The slope of a row's loss: how fast the loss grows as the prediction"
          " rises. Under squared error it is the residual. With a link, it is the slope by the"
          " score."),
    _term("H", "The sum of the hessians of a node's rows. Under squared error it is their count."
          " XGBoost calls it cover.", "(?-i:H)|min_child_weight"),
    _term("Hazard ratio", "How many times as likely the event is at any moment for this row as for"
          " a baseline. Only its size against other rows' has a meaning."),
    _term("Held-out rows", "Rows that the model was not trained on, like the test rows beside"
          " them.", "held-out(?: rows?)?"),
    _term("Hessian", "How fast a row's gradient changes as its score moves. The larger it is, the"
          " smaller the step that the gradient calls for."),
    _term("Leaf", "An end of a tree. All rows that reach it get the same answer.", "leaf|leaves"),
    _term("Learning rate", "The share of each tree's correction that the model takes. Smaller"
          " steps need more trees, and often end better."),
    _term("Log link", "The trees add up to a score, and the prediction is exp(score). So it stays"
          " above 0, and adding a step multiplies it.", "log (?:link|scale|prediction)|exp"),
    _term("Log loss", "The error of predicted probabilities. It is 0 when the model is sure and"
          " right, and large when it is sure and wrong."),
    _term("Log residual", "A residual between logarithms, for trees that were fitted to the log of"
          " the target. 0.1 in natural logs is a miss of about 10%."),
    _term("Log-odds", "A probability p on a scale without ends, log(p ÷ (1 − p)), so that trees"
          " can add to it. 0 is 50%, and +2 is 88%."),
    _term("MAE", "Mean absolute error: the average size of a miss, in the target's units."),
    _term("Magnified", "Residuals get smaller as trees are added, so the nodes zoom in on them."
          " The factor is against the first tree or, for classes, against the range from −1 to 1."
          " Hollow dots lie beyond the edge.", "magnified|zoomed out"),
    _term("Monotonic", "Going one way only. Under a monotonic constraint, the prediction may only"
          " rise as a feature grows, or only fall. Bounds on the leaves keep it so.",
          "monotonic|constraints?|bounds?|held at"),
    _term("Newton's gain", "XGBoost's way to choose a split. It weighs each row's gradient against"
          " its hessian, and so estimates the fall in the loss itself.", "newton(?:'s)?"),
    _term("Offset", "A column that is added to each row's score as it is, and that no tree asks"
          " about. With the log of an exposure, the trees learn a rate per unit of it."),
    _term("Out-of-bag", "The error of a forest when each row is predicted only by the trees"
          " that did not see it."),
    _term("Pinball loss", "The error of a predicted quantile. At 0.9, a prediction that is too low"
          " costs nine times as much as one that is as far too high."),
    _term("Poisson loss", "For counts, such as the number of claims. Trees are fitted to the"
          " residuals, and their leaves hold changes to the log of the prediction.", "poisson"),
    _term("Pruning", "Taking back splits whose gain is under min_split_gain, XGBoost's γ, from the"
          " leaves up. A weak split stays if a strong one lies below it.",
          "prun(?:ed|ing)|min_split_gain|weak(?! learner)"),
    _term("R²", "The share of the target's variation that the model explains. 1 is perfect, and"
          " 0 is no better than guessing the mean."),
    _term("Ranking score", "A number by which a ranker orders the rows of one query. It has no"
          " unit, and is no estimate of their relevance."),
    _term("Residual", "How far a prediction misses the actual value, with its sign. Boosting"
          " fits each new tree to the residuals."),
    _term("RMSE", "Root mean squared error: the typical size of a miss, in the target's units."
          " Large misses count most."),
    _term("Root residual", "A residual between square roots, for trees that were fitted to the"
          " square root of the target."),
    _term("Round", "One step of training. It adds one tree, or one for each class."),
    _term("sd", "Standard deviation: how widely a node's rows spread around their mean."),
    _term("SHAP", "A way to share out one prediction among the features, so that the shares add"
          " up to it."),
    _term("Shrinkage", "Here, the residuals getting smaller as trees are added."),
    _term("Sigmoid", "The S-shaped curve that turns log-odds into a probability."),
    _term("Similarity", "G² / (H + λ), where λ is the L2 penalty. It is large when a node's"
          " gradients agree, and near 0 when they cancel out.", r"similarity|sim\."),
    _term("Softmax", "Turns one score for each class into probabilities that add up to 100%."),
    _term("Split", "A tree's yes-or-no question about one feature, which parts the rows in two."),
    _term("Stage", "The model after so many rounds. Trees count from 0, so stage 29 ends with"
          " tree 28, the 29th.", r"stages?|(?:tree|round)s? added|the [\d,]+(?:st|nd|rd|th)"),
    _term("Step", "What one tree adds to a row's prediction, or to its score if there is a link:"
          " its leaf, scaled by the learning rate."),
    _term("Survival time", "A survival model's estimate of the time until the event. Actual times"
          " are often only bounds, so they give no residuals."),
    _term("Target", "The column that the model predicts."),
    _term("Test rows", "Rows that are kept from training, to show how the model does on rows that"
          " it has never seen.", "test(?: rows?)?"),
    _term("Threshold", "The value at which a split parts the rows."),
    _term("Training rows", "The rows that the trees learn from.", "train|training rows?"),
    _term("Tweedie loss", "For amounts that are often exactly 0, such as a policy's cost in a"
          " year. Its power lies between Poisson's 1 and gamma's 2.", "tweedie"),
    _term("Weight", "How many times a row counts: 2 is like having it twice, and 0 like leaving it"
          " out. In AdaBoost, trees have weights too.", "(?<!class )(?<!tree )weight(?:s|ed)?"),
    _term("Within %", "The share of rows whose prediction is nearer to the actual value than this"
          " percentage of it.", r"within \d+%"),
)
# fmt: on


@lru_cache(maxsize=256)
def explain(text: str) -> str:
    """A line for each term in the text, in the order in which they appear; empty for none."""
    found = (
        (match.start(), f"{term.name}: {term.meaning}")
        for term in GLOSSARY
        if (match := re.search(rf"(?<!\w)(?:{term.pattern})(?!\w)", text, re.IGNORECASE))
    )
    return "\n".join(line for _, line in sorted(found))
