"""What can be chosen about each family of systems, and what each paper chose."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

OPTIONS_FILE = "options.json"
FEATURES_FILE = "features.txt"  # the words or n-grams, in the order of the weights' rows
WEIGHTS_FILE = "weights.safetensors"

Share = Annotated[float, Field(ge=0, lt=1)]
Size = Annotated[int, Field(ge=1, le=2048)]
type Feature = Literal["words", "bigrams", "trigrams", "lemmas", "pos", "dependencies"]
type ClassWeights = Literal["none", "log", "balanced"] | PositiveFloat


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class NeuralOptions(Options):
    embeddings: Literal["pretrained", "random"] = "pretrained"
    embedding_size: Size = 100  # a file of embeddings brings its own
    frozen: bool = False
    unknown: Literal["shared", "random"] = "shared"  # for words that the embeddings lack
    most_words: PositiveInt = 50_000
    input_dropout: Share = 0.0
    output_dropout: Share = 0.0
    hidden: Annotated[int, Field(ge=0, le=2048)] = 0
    class_weights: ClassWeights = "none"
    epochs: PositiveInt = 5
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 4e-3  # at its peak
    weight_decay: Share = 0.0


class ConvolutionOptions(NeuralOptions):
    widths: Annotated[tuple[Annotated[int, Field(ge=1, le=32)], ...], Field(min_length=1)]
    maps: Size
    stacked: bool = False
    pooling: Literal["flatten", "sentence"] = "sentence"


class RecurrentOptions(NeuralOptions):
    cell: Literal["lstm", "gru"] = "lstm"
    bidirectional: bool = False
    units: Size = 64


class LinearOptions(Options):
    classifier: Literal["svm", "maxent"]
    features: Annotated[tuple[Feature, ...], Field(min_length=1)]
    plain: bool = False  # drop mentions, links and punctuation, and expand abbreviations
    min_count: PositiveInt = 2
    balance: bool = False
    c: PositiveFloat | None = None  # None tunes it for F1


_THESIS = ConvolutionOptions(
    widths=(4, 5, 6), maps=64, input_dropout=0.6, class_weights="log", epochs=30, batch_size=512
)
_SINGH_AND_CHAND = RecurrentOptions(input_dropout=0.5, hidden=16, class_weights="balanced")
_WESTER = LinearOptions(classifier="svm", features=("words", "bigrams", "trigrams"))

ARCHITECTURES: dict[str, ConvolutionOptions | RecurrentOptions | LinearOptions] = {
    "cnn-simple": ConvolutionOptions(
        widths=(3,),
        maps=32,
        pooling="flatten",
        hidden=250,
        embeddings="random",
        batch_size=128,
    ),
    "cnn-2017": _THESIS,
    "cnn-stacked": _THESIS.model_copy(update={"stacked": True, "pooling": "flatten"}),
    "lstm": _SINGH_AND_CHAND,
    "bilstm": _SINGH_AND_CHAND.model_copy(update={"bidirectional": True}),
    "bigru": _SINGH_AND_CHAND.model_copy(update={"bidirectional": True, "cell": "gru"}),
    "ngram-svm": _WESTER,
    "ngram-maxent": _WESTER.model_copy(update={"classifier": "maxent"}),
    "logreg": LinearOptions(classifier="maxent", features=("words",), plain=True, balance=True),
}
