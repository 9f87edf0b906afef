"""Fit the sentence models of concerns: python -m scripts.train_concerns DATA_FOLDER [--evaluate]

`--evaluate` leaves out one source file at a time and writes nothing.
"""

import argparse
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import save_file
from scipy import optimize, sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.features.concerns.algorithms.examples import load_examples
from pipeline.features.concerns.algorithms.sentence_model import MODEL_PATH, build_keyword_matrix, load_subject_weights
from pipeline.features.concerns.algorithms.span_features import extract_cues
from pipeline.text.sentence_vectors import Matrix, load_aspects
from pipeline.text.static_encoder import build_token_matrix, encode_texts, extract_token_ids, load_token_table

SPANS_PATH = ASSETS_DIRECTORY / "concerns" / "spans.csv"
HEAD_NAMES = ("point", "concern", "title")
#: The target of each head by label. None excludes the text from that head.
TARGETS_BY_LABEL = {
    "none": (0.0, None, 0.0),
    "unusable": (None, None, 0.0),
    "concern": (1.0, 1.0, 0.1),
    "viewpoint": (1.0, 0.0, 0.1),
    "weak_title": (1.0, None, 0.4),
    "concern_title": (1.0, 1.0, 1.0),
    "viewpoint_title": (1.0, 0.0, 1.0),
    "concern_post": (1.0, 1.0, None),
    "viewpoint_post": (1.0, 0.0, None),
}
#: The labels of the invented texts by role, list or kind. Any other has the label `none`.
LABEL_BY_ROLE = {
    "titles": "concern_title",
    "mentions": "concern",
    "viewpoints": "viewpoint_title",
    "stances": "viewpoint",
}
LABEL_BY_LIST = {"viewpoints": "viewpoint_title", "concerns": "concern_title", "unusable": "unusable"}
LABEL_BY_KIND = dict.fromkeys(("question", "demand", "need", "complaint"), "concern_post") | {
    "opinion": "viewpoint_post"
}
#: The weight of a span that ranked high in a real cluster, since titles are chosen among such spans.
CANDIDATE_WEIGHT = 4
#: Feature scales, which set the strength of the L2 penalty per feature group.
TOKEN_SCALE, VECTOR_SCALE, EDGE_SCALE = 0.5, 0.6, 0.6
FORM_REGULARISATION, ASPECT_PENALTY = 0.3, 0.15
#: The training texts have no aspect more often than the concern sentences to which the model is applied.
ASPECT_BIAS_SHIFT = 0.8
#: Indirect mentions are seldom recognised in new texts, so a keyword is better evidence than it is in training.
ASPECT_KEYWORD_SHIFT = 1.5


def read_source_texts(path: Path) -> pl.Series:
    """Return the text of each data row of a source file."""
    table = pl.read_json(path) if path.suffix == ".json" else pl.read_csv(path, infer_schema=False)
    return table[next(name for name in ("text", "content", "微博正文", "评论内容") if name in table.columns)]


def load_labelled_spans(data_directory: Path) -> pl.DataFrame:
    """Return `file`, `text`, `label` and `weight` of the real and the invented texts."""
    tables = [
        spans.select(
            "file",
            pl.lit(read_source_texts(data_directory / str(file)))
            .gather("row")
            .str.slice("start", "length")
            .alias("text"),
            "label",
            weight=1 + (CANDIDATE_WEIGHT - 1) * pl.col("is_candidate"),
        )
        for (file,), spans in pl.read_csv(SPANS_PATH).group_by("file", maintain_order=True)
    ]
    examples = load_examples().select(
        file=pl.lit("examples"), text="text", label=pl.col("role").replace_strict(LABEL_BY_ROLE, default="none")
    )
    lists = tomllib.loads((ASSETS_DIRECTORY / "concerns" / "titles.toml").read_text(encoding="utf-8"))
    rows = [("examples", text, label) for name, label in LABEL_BY_LIST.items() for text in lists[name].split()]
    posts = pl.read_csv(ASSETS_DIRECTORY / "concerns" / "posts.csv").select(
        file=pl.lit("examples"), text="text", label=pl.col("kind").replace_strict(LABEL_BY_KIND, default="none")
    )
    return pl.concat(
        [*tables, examples, posts, pl.DataFrame(rows, examples.columns, orient="row")], how="diagonal"
    ).with_columns(pl.col("weight").fill_null(1))


def build_form_features(texts: pl.Series) -> list[sparse.csr_array]:
    """Return the cues, then the token counts and vector sums of all, the first and the last tokens."""
    token_ids, vectors = extract_token_ids(texts), load_token_table().vectors
    features = [extract_cues(texts)]
    for selected_ids, scale in (
        (token_ids, 1),
        (token_ids.list.head(1), EDGE_SCALE),
        (token_ids.list.tail(1), EDGE_SCALE),
    ):
        counts = build_token_matrix(selected_ids) * scale
        features += [counts * TOKEN_SCALE, counts @ vectors * VECTOR_SCALE]
    return list(map(sparse.csr_array, features))


def build_targets(spans: pl.DataFrame) -> np.ndarray:
    """Return one column per entry of `HEAD_NAMES`, with NaN for an excluded span."""
    return np.array([TARGETS_BY_LABEL[label] for label in spans["label"]], float)


def fit_logistic(features: sparse.csr_array, targets: np.ndarray, weights: np.ndarray) -> LogisticRegression:
    """Fit one head to fractional `targets`, by weighting a positive and a negative copy of each span."""
    positive_rows, negative_rows = np.flatnonzero(targets > 0), np.flatnonzero(targets < 1)
    return LogisticRegression(C=FORM_REGULARISATION, solver="liblinear", tol=1e-2, random_state=0).fit(
        features[np.concatenate([positive_rows, negative_rows])],
        np.repeat([True, False], [len(positive_rows), len(negative_rows)]),
        np.concatenate([(weights * targets)[positive_rows], (weights * (1 - targets))[negative_rows]]),
    )


def fit_form_model(spans: pl.DataFrame) -> dict[str, Matrix]:
    """Return the weights of the heads, with the vector coefficients folded into one weight per token."""
    blocks = build_form_features(spans["text"])
    features = sparse.hstack(blocks, "csr")
    heads = [fit_logistic(features, targets, spans["weight"].to_numpy()) for targets in build_targets(spans).T]
    cue_weights, *weights = np.split(
        np.vstack([head.coef_ for head in heads]).T, np.cumsum([block.shape[1] for block in blocks[:-1]])
    )
    model = {"form_cues": cue_weights, "form_bias": np.concatenate([head.intercept_ for head in heads])}
    for index, (name, scale) in enumerate((("tokens", 1), ("first_tokens", EDGE_SCALE), ("last_tokens", EDGE_SCALE))):
        token_weights, vector_weights = weights[2 * index : 2 * index + 2]
        folded_weights = TOKEN_SCALE * token_weights + VECTOR_SCALE * load_token_table().vectors @ vector_weights
        model[f"form_{name}"] = scale * folded_weights
    return model


def fit_aspect_model(spans: pl.DataFrame) -> dict[str, Matrix]:
    """Fit a softmax over the aspects, in which "no aspect" has logit 0 and all aspects share the keyword weight."""
    aspects = load_aspects()
    examples = load_examples().filter(pl.col("role").is_in([*LABEL_BY_ROLE, "answers"]) | (pl.col("aspect") == "none"))
    keywords = aspects.select(aspect="en", text=pl.col("words").list.join(""))
    texts = spans.filter(pl.col("file") != "examples", label="none")["text"]
    remarks = texts.filter(build_keyword_matrix(texts).sum(1) == 0).to_frame().with_columns(aspect=pl.lit("none"))
    table = pl.concat([examples, keywords, remarks.gather_every(2)], how="diagonal")
    vectors, matches = encode_texts(table["text"], load_subject_weights()), build_keyword_matrix(table["text"])
    targets = table["aspect"].to_numpy()[:, None] == aspects["en"].to_numpy()

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, (keyword_weight, bias) = parameters[:-2].reshape(vectors.shape[1], -1), parameters[-2:]
        logits = vectors @ weights + keyword_weight * matches + bias
        log_totals = np.logaddexp(0, special.logsumexp(logits, 1))
        residuals = np.exp(logits - log_totals[:, None]) - targets
        weight_gradient = vectors.T @ residuals + ASPECT_PENALTY * weights
        loss = log_totals.sum() - logits[targets].sum() + ASPECT_PENALTY / 2 * (weights**2).sum()
        return loss, np.append(weight_gradient, [(residuals * matches).sum(), residuals.sum()])

    start = np.append(np.zeros(vectors.shape[1] * aspects.height), [4, -5])
    parameters = optimize.minimize(compute_loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
    return {
        "aspect_vectors": parameters[:-2].reshape(vectors.shape[1], -1),
        "aspect_keyword": parameters[-2:-1] + ASPECT_KEYWORD_SHIFT,
        "aspect_bias": parameters[-1:] + ASPECT_BIAS_SHIFT,
    }


def evaluate_form_model(spans: pl.DataFrame) -> None:
    """Print each head's average precision on each source file when that file is left out, and the base rate."""
    features, files = sparse.hstack(build_form_features(spans["text"]), "csr"), spans["file"].to_numpy()
    for file in sorted(set(files) - {"examples"}):
        for name, targets in zip(HEAD_NAMES, build_targets(spans).T, strict=True):
            is_test, is_positive = (files == file) & ~np.isnan(targets), targets == 1
            head = fit_logistic(features, targets, spans["weight"].to_numpy() * (files != file))
            scores = head.decision_function(features[is_test])
            precision = average_precision_score(is_positive[is_test], scores)
            print(f"{file}, {name}: average precision {precision:.2f}, base rate {is_positive[is_test].mean():.2f}")


def main() -> None:
    """Write the weights, or evaluate them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--evaluate", action="store_true")
    options = parser.parse_args()
    spans = load_labelled_spans(options.data)
    if options.evaluate:
        evaluate_form_model(spans)
        return
    model = fit_form_model(spans) | fit_aspect_model(spans)
    save_file({name: np.ascontiguousarray(weights, np.float16) for name, weights in model.items()}, MODEL_PATH)


if __name__ == "__main__":
    main()
