"""Convert a SmolLM2 checkpoint to the GGUF file that llama.cpp loads, with 8-bit weights."""

import json
from pathlib import Path

import gguf
import numpy as np
import safetensors

QUANTISED = gguf.GGMLQuantizationType.Q8_0


def convert(checkpoint: Path, target: Path) -> None:
    config = json.loads((checkpoint / "config.json").read_bytes())
    partial = target.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    describe_shape(writer, config)
    describe_tokenizer(writer, checkpoint)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in safetensors.deserialize((checkpoint / "model.safetensors").read_bytes()):
        weights = widen(tensor)
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = pair_rotations(weights, head_size)
        theirs = names.get_name(name, try_suffixes=(".weight",))
        if weights.ndim == 1:
            writer.add_tensor(theirs, weights)
        else:
            writer.add_tensor(theirs, gguf.quantize(weights, QUANTISED), raw_dtype=QUANTISED)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.rename(target)


def describe_shape(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def describe_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path) -> None:
    tokenizer = json.loads((checkpoint / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if one in special else kinds.NORMAL for one in tokens])
    gguf.SpecialVocab(checkpoint, load_merges=True).add_to_gguf(writer, quiet=True)


def widen(tensor: dict) -> np.ndarray:
    """NumPy has no bfloat16, which is the upper half of a float32."""
    if tensor["dtype"] != "BF16":
        raise ValueError(f"Expected bfloat16 weights, not {tensor['dtype']}.")
    bits = np.frombuffer(tensor["data"], "<u2").astype("<u4") << 16
    return bits.view("<f4").reshape(tensor["shape"])


def pair_rotations(weights: np.ndarray, head_size: int) -> np.ndarray:
    """The checkpoint rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    half = np.arange(head_size // 2)
    order = np.column_stack([half, half + head_size // 2]).ravel()
    return weights.reshape(-1, head_size, weights.shape[1])[:, order].reshape(weights.shape)
