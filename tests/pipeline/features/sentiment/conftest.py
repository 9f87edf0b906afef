import itertools

import polars as pl
import pytest

PHRASES_BY_POLARITY = {
    "negative": ["太糟糕了", "真让人生气", "好难过", "失望透顶"],
    "neutral": ["发布通知", "今日数据", "按时开会", "如下所示"],
    "positive": ["非常开心", "真是太棒了", "衷心感谢", "好喜欢"],
}
SUBJECTS = ["地铁", "小区", "学校", "医院", "超市", "公园", "车站", "河边", "路口", "商场", "村里", "桥上"]


@pytest.fixture(scope="session")
def labelled_posts():
    """144 posts whose polarity lies in one phrase."""
    rows = [
        (f"{subject}{phrase}", polarity)
        for polarity, phrases in PHRASES_BY_POLARITY.items()
        for subject, phrase in itertools.product(SUBJECTS, phrases)
    ]
    return pl.DataFrame(rows, ["text", "polarity"], orient="row")


@pytest.fixture(scope="session")
def transformer_factory(tmp_path_factory, labelled_posts):
    """Return a factory that saves a two-layer transformer with random weights in the Hugging Face layout."""
    import torch
    import transformers

    vocabulary = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *sorted(set("".join(labelled_posts["text"])))]
    tokenizer = transformers.BertTokenizer(vocab={token: index for index, token in enumerate(vocabulary)})

    def create_transformer(labels=None, family="bert", seed=0):
        torch.manual_seed(seed)
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
        config = transformers.AutoConfig.for_model(
            family, vocab_size=len(vocabulary), pad_token_id=1, initializer_range=0.2, **sizes
        )
        if labels:
            config.id2label = dict(enumerate(labels))
        directory = tmp_path_factory.mktemp("transformer")
        model_class = transformers.AutoModelForSequenceClassification if labels else transformers.AutoModel
        model_class.from_config(config).save_pretrained(directory)
        tokenizer.save_pretrained(directory)
        return directory

    return create_transformer
