#!/usr/bin/env python3
"""Checks that the Llama example's greedy tokens in f32 are those of `transformers`, which it needs with PyTorch.

The example runs on the device that REPRISE_DEVICE names, or else the best there is.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import torch
import transformers

EXAMPLE = Path(__file__).resolve().parent.parent / "build" / "bin" / "llama_decode"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a folder or a name")
    parser.add_argument("--prompt", default="Explain in a few sentences why the sky is blue.")
    parser.add_argument("--tokens", type=int, default=32)
    parser.add_argument("--example", type=Path, default=EXAMPLE)
    arguments = parser.parse_args()
    folder = arguments.model
    if not Path(folder).is_dir():
        folder = huggingface_hub.snapshot_download(folder, allow_patterns=["*.json", "*.safetensors"])

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    text = arguments.prompt
    if tokenizer.chat_template:
        chat = [{"role": "user", "content": text}]
        text = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
    prompt = tokenizer(text, add_special_tokens=not tokenizer.chat_template).input_ids
    model = transformers.AutoModelForCausalLM.from_pretrained(folder).to(torch.float32)
    generated = model.generate(torch.tensor([prompt]), do_sample=False, max_new_tokens=arguments.tokens)
    theirs = generated[0, len(prompt) :].tolist()

    command = [arguments.example, folder, "f32", str(arguments.tokens), *map(str, prompt)]
    ours = list(map(int, subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split()))
    print(f"transformers: {tokenizer.decode(theirs)!r}\nReprise:      {tokenizer.decode(ours)!r}")
    print(f"all {len(ours)} tokens are equal" if ours == theirs else f"the tokens differ:\n{theirs}\n{ours}")
    return int(ours != theirs)


if __name__ == "__main__":
    sys.exit(main())
