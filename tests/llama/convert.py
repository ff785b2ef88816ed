"""Downloads SmolLM2-135M-Instruct (Apache 2.0, by Hugging Face) and writes it as GGUF: convert.py OUT.gguf"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 - teaches numpy the bfloat16 that the weights are stored in
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
KEYS = gguf.Keys
SIZES = {
    KEYS.LLM.BLOCK_COUNT: "num_hidden_layers",
    KEYS.LLM.CONTEXT_LENGTH: "max_position_embeddings",
    KEYS.LLM.EMBEDDING_LENGTH: "hidden_size",
    KEYS.LLM.FEED_FORWARD_LENGTH: "intermediate_size",
    KEYS.Attention.HEAD_COUNT: "num_attention_heads",
    KEYS.Attention.HEAD_COUNT_KV: "num_key_value_heads",
}


def describe(writer, config):
    for key, name in SIZES.items():
        writer.add_uint32(key.format(arch="llama"), config[name])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_vocabulary(writer, source):
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    types = dict.fromkeys(range(len(tokens)), gguf.TokenType.NORMAL)
    types |= {added["id"]: gguf.TokenType.CONTROL for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens[number] for number in types])
    writer.add_token_types(list(types.values()))
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)


def add_weights(writer, source, config):
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    # In each head, transformers keeps the two halves of a rotation apart, and llama.cpp side by side.
    width = config["hidden_size"] // config["num_attention_heads"]
    paired = np.arange(width).reshape(2, -1).T.ravel()
    for name, weights in load_file(source / "model.safetensors").items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = weights[np.concatenate([head + paired for head in range(0, len(weights), width)])]
        precision = np.float32 if weights.ndim == 1 else np.float16
        writer.add_tensor(names.get_name(name.removesuffix(".weight")) + ".weight", weights.astype(precision))


def convert(destination):
    (source,) = {Path(hf_hub_download(MODEL, name)).parent for name in FILES}
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(destination, "llama")
    describe(writer, config)
    add_vocabulary(writer, source)
    add_weights(writer, source, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(sys.argv[1])
