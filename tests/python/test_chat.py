import json
import os
import runpy
import subprocess
from pathlib import Path

import numpy as np

import reprise as rp

ROOT = Path(__file__).resolve().parents[2]
WIDTH, HIDDEN, VOCABULARY = 16, 24, 32


def write_model(folder: Path) -> None:
    config = {"hidden_size": WIDTH, "intermediate_size": HIDDEN, "vocab_size": VOCABULARY, "num_hidden_layers": 1}
    rope = {"rope_type": "llama3", "factor": 4, "low_freq_factor": 1, "high_freq_factor": 4}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1}
    scaling = {"rope_scaling": rope | {"original_max_position_embeddings": 16}}
    (folder / "config.json").write_text(json.dumps({**config, **heads, **scaling}))
    layer = {f"self_attn.{part}_proj": (WIDTH if part in "qo" else WIDTH // 2, WIDTH) for part in "qkvo"}
    layer |= {"mlp.gate_proj": (HIDDEN, WIDTH), "mlp.up_proj": (HIDDEN, WIDTH), "mlp.down_proj": (WIDTH, HIDDEN)}
    shapes: dict[str, tuple[int, ...]] = {f"model.layers.0.{name}": shape for name, shape in layer.items()}
    shapes |= dict.fromkeys(["model.layers.0.input_layernorm", "model.layers.0.post_attention_layernorm"], (WIDTH,))
    shapes |= {"model.norm": (WIDTH,), "model.embed_tokens": (VOCABULARY, WIDTH), "lm_head": (VOCABULARY, WIDTH)}
    random = np.random.default_rng(1)
    weights = {f"{name}.weight": rp.tensor(random.normal(size=shape), rp.f32) for name, shape in shapes.items()}
    rp.save_safetensors(folder / "model.safetensors", weights)


def test_the_chat_example_decodes_the_tokens_of_the_cpp_one(tmp_path: Path) -> None:
    write_model(tmp_path)
    decode = os.environ.get("REPRISE_LLAMA_DECODE", ROOT / "build/bin/llama_decode")
    expected = subprocess.check_output([decode, tmp_path, "f32", "6", "3", "1", "4"], text=True).split()
    decoder = runpy.run_path(str(ROOT / "examples/llama/chat.py"))["Decoder"](tmp_path, rp.f32, 9)
    assert list(decoder.generate([3, 1, 4], 6)) == list(map(int, expected))
    assert len(set(expected)) > 2
