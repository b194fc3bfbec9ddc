"""examples/language_model.py, on a small model with random weights that it loads from a folder."""

import re
import runpy
import sys
from pathlib import Path

import pytest
import tokenizers
import torch
import transformers

EXAMPLE = Path(__file__).parents[2] / "examples/language_model.py"
WORDS = [f"w{number}" for number in range(96)]


@pytest.mark.slow
def test_it_gives_pytorchs_tokens_and_the_fusion_is_faster(tmp_path, monkeypatch, capsys):
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=len(WORDS),
        hidden_size=128,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=1,
        initializer_range=0.1,
    )
    model = transformers.LlamaForCausalLM(config)
    for name, weight in model.named_parameters():
        if "norm" in name:
            torch.nn.init.uniform_(weight, 0.5, 1.5)
    model.save_pretrained(tmp_path)
    words = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: number for number, word in enumerate(WORDS)}, "w0")
    )
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(tmp_path)

    # The tokens cross from the cache's first tile into its second.
    arguments = [tmp_path, "--prompt", " ".join(WORDS[3:32]), "--tokens", 6]
    monkeypatch.setattr(sys, "argv", [*map(str, [EXAMPLE, *arguments])])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    printed = capsys.readouterr().out
    assert printed.count("the first 6 of 6 tokens are PyTorch's") == 2
    plain, fused = map(float, re.findall(r"([\d.]+) simulated tokens a second", printed))
    assert fused > plain
