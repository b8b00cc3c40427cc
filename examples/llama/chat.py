#!/usr/bin/env python3
"""Chats with a Llama-style model from a Hugging Face folder. It needs `reprise` and `tokenizers` 1.0.

The model is that of model.cpp, as Python's tensor code: a step's ops are fused when its token is read, and the next
step finds that recording again.
"""

import argparse
import json
import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import reprise as rp

# What stands before a message's role, before its text and after it. The first token tells which a model knows.
CHAT_FORMATS = [
    ("<|im_start|>", "\n", "<|im_end|>\n"),
    ("<|start_header_id|>", "<|end_header_id|>\n\n", "<|eot_id|>"),
]


def rotary_frequencies(config: dict[str, Any], head_size: int) -> list[float]:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    base = rope.get("rope_theta", config.get("rope_theta", 1e4))
    frequencies = [base ** (-feature / head_size) for feature in range(0, head_size, 2)]
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind == "default":
        return frequencies
    if kind != "llama3":
        raise ValueError(f"expected rotary scaling of the kind llama3 or none, found {kind}")

    def slowed(frequency: float) -> float:
        turns = rope["original_max_position_embeddings"] * frequency / (2 * math.pi)
        low, high = rope["low_freq_factor"], rope["high_freq_factor"]
        kept = min(max((turns - low) / (high - low), 0), 1)
        return frequency * (kept + (1 - kept) / rope["factor"])

    return [slowed(frequency) for frequency in frequencies]


class Decoder:
    """One sequence, with the keys and values of its tokens so far."""

    def __init__(self, folder: Path, dtype: rp.DType, capacity: int) -> None:
        self.config = config = json.loads((folder / "config.json").read_text())
        supported = {"model_type": "llama", "hidden_act": "silu", "attention_bias": False, "mlp_bias": False}
        for key, expected in (supported | {"quantization_config": None}).items():
            if config.get(key, expected) != expected:
                raise ValueError(f"config.json: expected {key} to be {expected}, found {config[key]}")
        self.weights = {
            name.removeprefix("model.").removesuffix(".weight"): stored
            if stored.dtype == dtype
            else stored.astype(dtype)
            for file in sorted(folder.glob("model*.safetensors"))
            for name, stored in rp.load_safetensors(file)[0].items()
        }
        if not self.weights:
            raise ValueError(f"{folder} has no model.safetensors")
        self.weights.setdefault("lm_head", self.weights["embed_tokens"])
        heads = config["num_attention_heads"]
        self.head_size = config.get("head_dim") or config["hidden_size"] // heads
        shape = (config.get("num_key_value_heads") or heads, capacity, self.head_size)
        self.caches = [(rp.zeros(shape, dtype), rp.zeros(shape, dtype)) for _ in range(config["num_hidden_layers"])]
        angles = rp.arange(capacity, dtype=rp.f32)[:, None] * rp.tensor(rotary_frequencies(config, self.head_size))
        self.cos, self.sin = rp.cos(angles).astype(dtype), rp.sin(angles).astype(dtype)
        self.cos.stream.flush()
        self.position = 0

    @property
    def room(self) -> int:
        return len(self.cos) - self.position

    def linear(self, x: rp.Tensor, name: str) -> rp.Tensor:
        return x @ self.weights[name].T

    def normalise(self, x: rp.Tensor, name: str) -> rp.Tensor:
        return rp.rms_norm(x, self.weights[name], epsilon=self.config.get("rms_norm_eps", 1e-6))

    def attend(self, x: rp.Tensor, name: str, keys: rp.Tensor, values: rp.Tensor) -> rp.Tensor:
        fresh = slice(self.position, self.position + len(x))

        def heads(part: str) -> rp.Tensor:
            return self.linear(x, f"{name}.{part}_proj").reshape(len(x), -1, self.head_size).transpose(1, 0, 2)

        keys[:, fresh] = rp.rotary_embedding(heads("k"), self.cos[fresh], self.sin[fresh])
        values[:, fresh] = heads("v")
        queries = rp.rotary_embedding(heads("q"), self.cos[fresh], self.sin[fresh])
        mixed = rp.attention(queries, keys[:, : fresh.stop], values[:, : fresh.stop], causal=True)
        return self.linear(mixed.transpose(1, 0, 2).reshape(len(x), -1), f"{name}.o_proj")

    def feed_forward(self, x: rp.Tensor, name: str) -> rp.Tensor:
        gated = rp.silu(self.linear(x, f"{name}.gate_proj")) * self.linear(x, f"{name}.up_proj")
        return self.linear(gated, f"{name}.down_proj")

    def likeliest_after(self, tokens: Sequence[int]) -> rp.Tensor:
        x = self.weights["embed_tokens"][rp.tensor(tokens)]
        for index, cache in enumerate(self.caches):
            layer = f"layers.{index}"
            x = x + self.attend(self.normalise(x, f"{layer}.input_layernorm"), f"{layer}.self_attn", *cache)
            x = x + self.feed_forward(self.normalise(x, f"{layer}.post_attention_layernorm"), f"{layer}.mlp")
        self.position += len(tokens)
        return self.linear(self.normalise(x[-1:], "norm"), "lm_head").argmax()

    def generate(self, tokens: Sequence[int], count: int) -> Iterator[int]:
        """Greedy decoding. The last token that it gives is not yet in the cache."""
        for _ in range(count):
            if len(tokens) > self.room:
                raise ValueError("the conversation is longer than --capacity")
            tokens = [self.likeliest_after(tokens).item()]
            yield tokens[0]


def chat(folder: Path, dtype: rp.DType, capacity: int, most_tokens: int) -> None:
    import tokenizers

    decoder = Decoder(folder, dtype, capacity)
    tokenizer = tokenizers.Tokenizer.from_str((folder / "tokenizer.json").read_text("utf-8")).compile()
    known = [each for each in CHAT_FORMATS if tokenizer.token_to_id(each[0]) is not None]
    if not known:
        raise ValueError("the tokenizer has the tokens of neither ChatML nor Llama 3's chat")
    before_role, before_text, after_text = known[0]
    end = tokenizer.encode(after_text, add_special_tokens=False).ids

    def tokens_of(text: str, *, is_markup: bool) -> list[int]:
        # What the user types stays text, even if it spells a special token.
        return tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=not is_markup).ids

    pending = tokenizer.encode("").ids
    while message := input("> ").strip():
        pending += tokens_of(f"{before_role}user{before_text}", is_markup=True) + tokens_of(message, is_markup=False)
        pending += tokens_of(f"{after_text}{before_role}assistant{before_text}", is_markup=True)
        text = tokenizer.decode_stream(skip_special_tokens=True)
        for token in decoder.generate(pending, most_tokens):
            if token == end[0]:
                pending = list(end)
                break
            pending = [token, *end]
            print(text.step(token) or "", end="", flush=True)
        print()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with config.json, model.safetensors and tokenizer.json")
    parser.add_argument("--type", choices=["bf16", "f16", "f32"], default="bf16")
    parser.add_argument("--capacity", type=int, default=4096, help="the most tokens in a conversation")
    parser.add_argument("--tokens", type=int, default=256, help="the most tokens in an answer")
    arguments = parser.parse_args()
    try:
        chat(arguments.folder, rp.DType[arguments.type], arguments.capacity, arguments.tokens)
    except (EOFError, KeyboardInterrupt):
        print()
    except (OSError, ValueError, rp.Error) as error:
        print(f"chat.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
