"""Small transformers models that turn an image, a text or a pair of texts into numbers in one forward pass."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from humanscope.errors import InputError, unknown_name
from humanscope.models.memory import remembered
from humanscope.schema.conversation import Conversation
from humanscope.stats.intervals import Floats

if TYPE_CHECKING:
    from humanscope.models.checkpoint import Checkpoint

SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
CLIP, DINO = "openai/clip-vit-base-patch32", "facebook/dinov2-small"
_BATCH = 64
Input = str | tuple[str, str]
_TOKENS_AT_ONCE = {"cpu": 1536, "gpu": 16_384}
_REMEMBERED = 4096


class TextEncoder(ABC):
    """Nothing is loaded until a text needs it. Recent results are kept, since rubrics ask about the same texts."""

    def __init__(
        self, name: str, revision: str | None = None, device: str | None = None, dtype: str | None = None
    ) -> None:
        self.name, self._revision, self._device, self._dtype = name, revision, device, dtype
        self.known: dict[Input, Floats] = {}

    @cached_property
    def checkpoint(self) -> "Checkpoint":
        from humanscope.models.checkpoint import Checkpoint

        return Checkpoint.find(self.name, self._revision)

    def __call__(self, inputs: Sequence[Input]) -> Floats:
        """A row for each input."""
        return np.array(remembered(self.known, inputs, self._read, _REMEMBERED), dtype=np.float64)

    def _read(self, inputs: Sequence[Input]) -> list[Floats]:
        rows: dict[Input, Floats] = {}
        for batch, encoded in self._batches(inputs):
            rows.update(zip(batch, self._rows(encoded), strict=True))
        return [rows[one] for one in inputs]

    @abstractmethod
    def _load(self, device: str, dtype: str) -> Any: ...

    @abstractmethod
    def _forward(self, encoded: Any) -> Any: ...

    def _encode(self, one: Input) -> Any:
        texts = (one,) if isinstance(one, str) else one
        return self._tokenizer(*texts, truncation=True, split_special_tokens=True)

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = self.checkpoint.tokenizer()
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return tokenizer

    @cached_property
    def _model(self) -> Any:
        from humanscope.models.checkpoint import choose_dtype, one_device

        device = one_device(self._device)
        return self._load(device, choose_dtype(self._dtype or "float32", device))

    def _batches(self, inputs: Sequence[Input]) -> Iterator[tuple[list[Input], Any]]:
        """Longest first, so that little is padded."""
        waiting = sorted(((one, self._encode(one)) for one in inputs), key=lambda pair: -len(pair[1]["input_ids"]))
        while waiting:
            room = _TOKENS_AT_ONCE["cpu" if self._model.device.type == "cpu" else "gpu"]
            size = max(room // len(waiting[0][1]["input_ids"]), 1)
            (batch, tokens), waiting = zip(*waiting[:size], strict=True), waiting[size:]
            yield list(batch), self._tokenizer.pad(list(tokens), return_tensors="pt", padding_side="right")

    def _rows(self, encoded: Any) -> Floats:
        import torch

        with torch.inference_mode():
            return np.asarray(self._forward(encoded.to(self._model.device)).float().cpu().numpy())


class Embedder(TextEncoder):
    """The mean over tokens of the last layer and of the middle one, which keeps more of the wording, side by side."""

    def _load(self, device: str, dtype: str) -> Any:
        from transformers import AutoModel

        return self.checkpoint.weights(device, dtype, AutoModel, unused="pooler.")

    def _forward(self, encoded: Any) -> Any:
        import torch

        layers, mask = self._model(**encoded, output_hidden_states=True).hidden_states, encoded["attention_mask"]
        sums = [(layers[at].float() * mask[..., None]).sum(dim=1) for at in (-1, len(layers) // 2)]
        return torch.cat([torch.nn.functional.normalize(total) for total in sums], dim=1)

    def similarity(self, first: Sequence[str], second: Sequence[str]) -> Floats:
        """The cosine of each pair, in the last layer."""
        products = self(first) * self(second)
        return np.asarray(products[:, : products.shape[1] // 2].sum(axis=1))


class SentenceEmbedder(Embedder):
    """The last layer alone, on a CPU: a unit vector for each text."""

    def __init__(self, name: str = SENTENCE_MODEL) -> None:
        super().__init__(name, device="cpu")

    def __call__(self, inputs: Sequence[Input]) -> Floats:
        return np.hsplit(super().__call__(inputs), 2)[0]


class SequenceClassifier(TextEncoder):
    """Each label's probability."""

    def label(self, name: str) -> int:
        labels = {text.lower(): int(number) for number, text in self.checkpoint.config.id2label.items()}
        if name.lower() not in labels:
            raise InputError(f"{self.name}: {unknown_name('label', name, labels)}")
        return labels[name.lower()]

    def _load(self, device: str, dtype: str) -> Any:
        from transformers import AutoModelForSequenceClassification

        return self.checkpoint.weights(device, dtype, AutoModelForSequenceClassification)

    def _forward(self, encoded: Any) -> Any:
        logits = self._model(**encoded).logits.float()
        independent = logits.shape[1] == 1 or self._model.config.problem_type == "multi_label_classification"
        return logits.sigmoid() if independent else logits.softmax(dim=1)


class YesNoModel(TextEncoder):
    """The probability that an instruct model's reply to a prompt begins with yes rather than no."""

    def _load(self, device: str, dtype: str) -> Any:
        return self.checkpoint.language_model(device, dtype)

    @cached_property
    def _chat(self) -> Any:
        from humanscope.models.chat import Chat

        return Chat(self._tokenizer)

    def _encode(self, one: Input) -> Any:
        prompt = self._chat.inputs(Conversation.of(str(one)), ())["input_ids"][0].tolist()
        return {"input_ids": prompt + self._chat.continuation("yes")[0]}

    def _forward(self, encoded: Any) -> Any:
        import torch

        model, count = self._model, len(encoded["input_ids"])
        if model.config.is_encoder_decoder:
            start = encoded["input_ids"].new_full((count, 1), model.config.decoder_start_token_id)
            logits = model(**encoded, decoder_input_ids=start).logits[:, 0]
        else:
            ends, of_row = torch.unique(encoded["attention_mask"].sum(dim=1) - 1, return_inverse=True)
            logits = model(**encoded, logits_to_keep=ends, use_cache=False).logits[range(count), of_row]
        yes, no = (logits[:, self._first_tokens(word)].float().logsumexp(dim=1) for word in ("yes", "no"))
        return (yes - no).sigmoid()[:, None]

    def _first_tokens(self, word: str) -> list[int]:
        forms = [word, word.title(), f" {word}", f" {word.title()}"]
        tokens = {ids[0] for ids in self._tokenizer(forms, add_special_tokens=False).input_ids}
        return sorted(token for token in tokens if self._tokenizer.decode(token).strip())


class ImageEmbedder:
    """Any transformers image encoder. One of CLIP's kind embeds texts too."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        from humanscope.models.checkpoint import Checkpoint

        self.name, self._checkpoint = name, Checkpoint.find(name, revision)
        self.revision = self._checkpoint.revision

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import transformers

        from humanscope.models.checkpoint import one_device

        model = self._checkpoint.weights(one_device(), "float32", transformers.AutoModel, unused="pooler.")
        return self._checkpoint.image_processor(), model

    def load(self) -> None:
        _ = self._loaded

    def require_text(self) -> None:
        if not hasattr(self._checkpoint.config, "text_config"):
            raise InputError(f"{self.name} does not embed texts. Name a model of CLIP's kind.")

    def __call__(self, images: Sequence[Image.Image]) -> Floats:
        import torch

        processor, model = self._loaded
        inputs = processor(images=list(images), return_tensors="pt").to(model.device)
        with torch.inference_mode():
            if hasattr(model, "get_image_features"):
                return _unit(model.get_image_features(**inputs).pooler_output)
            states = model(**inputs).last_hidden_state
        return _unit(states[:, 0] if states.dim() == 3 else states.mean(dim=(2, 3)))

    def texts(self, texts: Sequence[str]) -> Floats:
        import torch

        tokenizer, model, parts = self._checkpoint.tokenizer(), self._loaded[1], []
        shape = {"max_length": model.config.text_config.max_position_embeddings, "padding": "max_length"}
        for start in range(0, len(texts), _BATCH):
            inputs = tokenizer(list(texts[start : start + _BATCH]), **shape, truncation=True, return_tensors="pt")
            with torch.inference_mode():
                parts.append(_unit(model.get_text_features(inputs["input_ids"].to(model.device)).pooler_output))
        return np.concatenate(parts)


def _unit(vectors: Any) -> Floats:
    return np.asarray((vectors / vectors.norm(dim=-1, keepdim=True).clamp(min=1e-12)).cpu().numpy(), dtype=np.float64)
