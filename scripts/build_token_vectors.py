"""Extract the Chinese token vectors of a static sentence encoder: python -m scripts.build_token_vectors"""

import json
import re
from pathlib import Path

import numpy as np
import polars as pl
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from pipeline.text.static_encoder import TOKEN_VECTORS_PATH

ENCODER_NAME, ENCODER_REVISION = "minishlab/potion-multilingual-128M", "73908c3438cf03b6a01bcb9611d62b23d0726f08"
VECTOR_SIZE = 192


def is_simplified_chinese(token: str) -> bool:
    """Return whether `token` consists of Han characters of GB 2312."""
    return bool(re.fullmatch("[一-鿿]+", token)) and len(token.encode("gb2312", "ignore")) == 2 * len(token)


def main() -> None:
    """Write `token`, the int8 `vector` on the principal axes, and the original `norm`, which is the token's weight."""
    tokenizer_path, weights_path = (
        hf_hub_download(ENCODER_NAME, name, revision=ENCODER_REVISION)
        for name in ("tokenizer.json", "model.safetensors")
    )
    vocabulary = json.loads(Path(tokenizer_path).read_text(encoding="utf-8"))["model"]["vocab"]
    token_ids = {token: index for index, (token, _) in enumerate(vocabulary) if is_simplified_chinese(token)}
    with safe_open(weights_path, "numpy") as weights:
        vectors = weights.get_tensor("embeddings")[list(token_ids.values())]
    norms = np.linalg.norm(vectors, axis=1)
    directions = vectors / norms[:, None]
    directions -= directions.mean(0)
    projected = directions @ np.linalg.eigh(directions.T @ directions)[1][:, -VECTOR_SIZE:]
    quantised = np.round(63 * projected / np.abs(projected).max(1, keepdims=True)).astype(np.int8)
    table = pl.DataFrame({"token": list(token_ids), "vector": quantised, "norm": norms / np.median(norms)})
    table.sort(pl.col("token").str.len_chars(), "token", descending=[True, False]).write_parquet(TOKEN_VECTORS_PATH)


if __name__ == "__main__":
    main()
