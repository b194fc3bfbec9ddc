"""Generates text with a Llama-style language model, and times it with and without a fused kernel.

    tilewright run --fast examples/language_model.py [NAME or FOLDER] [--prompt TEXT] [--tokens N]

The prompt goes through the model at once, and fills a cache of keys and values. Each later token is
one replay of a trace, which reads the token and its position from the device and leaves the next
ones there. The kernel `fused_gate` stands for five launches of the library in each layer.
"""

import argparse
import time
from types import SimpleNamespace

import torch
import transformers

import tilewright
import ttl
import ttnn

L1 = ttnn.L1_MEMORY_CONFIG
# With ttnn's defaults, sums have 8 bits, which is enough to change a close choice of a token.
PRECISE = ttnn.WormholeComputeKernelConfig(
    math_fidelity=ttnn.MathFidelity.HiFi3, fp32_dest_acc_en=True, math_approx_mode=False
)


def project(x, weight):
    return ttnn.matmul(x, weight, compute_kernel_config=PRECISE, memory_config=L1)


def normalize(x, epsilon):
    return ttnn.rms_norm(x, epsilon=epsilon, compute_kernel_config=PRECISE)


def rotate(x, tables, **mode):
    return ttnn.experimental.rotary_embedding_hf(x, *tables, **mode, compute_kernel_config=PRECISE)


def plain_gate(x, gate, up, epsilon):
    normal = normalize(x, epsilon)
    return ttnn.silu(project(normal, gate)) * project(normal, up)


@ttl.operation(grid="full", fp32_dest_acc_en=True, math_fidelity="HiFi3")
def gate_of_one_token(x, gate, up, out, epsilon):
    """A node takes columns of both weights. A row's norm is a factor, so it can be applied last."""
    depth, columns = x.padded_shape[-1] // 32, out.padded_shape[-1] // 32
    mean = 1 / x.shape[-1]
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, depth), block_count=1)
    gate_dfb = ttl.make_dataflow_buffer_like(gate, shape=(depth, 1), block_count=2)
    up_dfb = ttl.make_dataflow_buffer_like(up, shape=(depth, 1), block_count=2)
    out_dfb = ttl.make_dataflow_buffer_like(out, shape=(1, 1), block_count=2)

    @ttl.datamovement()
    def read_weights():
        for column in range(ttl.node(dims=1), columns, ttl.grid_size(dims=1)):
            with gate_dfb.reserve() as gate_blk:
                ttl.copy(gate[0:depth, column], gate_blk).wait()
            with up_dfb.reserve() as up_blk:
                ttl.copy(up[0:depth, column], up_blk).wait()

    @ttl.compute()
    def compute():
        if ttl.node(dims=1) < columns:
            with x_dfb.wait() as row:
                squares = ttl.math.reduce_sum(row * row, dims=[-1], shape=(1, 1))
                norm = ttl.math.rsqrt(squares * mean + epsilon)
                scale = ttl.block.broadcast(norm, dims=[-1], shape=(1, 1))
                for _ in range(ttl.node(dims=1), columns, ttl.grid_size(dims=1)):
                    with gate_dfb.wait() as gate_blk:
                        opened = ttl.math.silu(row @ gate_blk * scale) * scale
                    with up_dfb.wait() as up_blk, out_dfb.reserve() as out_blk:
                        out_blk.store(opened * (row @ up_blk))

    @ttl.datamovement()
    def move_token():
        if ttl.node(dims=1) < columns:
            with x_dfb.reserve() as row:
                ttl.copy(x[0, 0, 0, 0:depth], row).wait()
        for column in range(ttl.node(dims=1), columns, ttl.grid_size(dims=1)):
            with out_dfb.wait() as out_blk:
                ttl.copy(out_blk, out[0, 0, 0, column]).wait()


def fused_gate(x, gate, up, epsilon):
    out = ttnn.empty((1, 1, 1, gate.shape[1]), x.dtype, ttnn.TILE_LAYOUT, x.device(), L1)
    gate_of_one_token(x, gate, up, out, epsilon)
    return out


class Model:
    """The weights of a `transformers.LlamaForCausalLM` on a device, with a cache for one user."""

    def __init__(self, source, device, length):
        config, body = source.config, source.model
        self.device, self.epsilon = device, config.rms_norm_eps
        self.heads = {
            "num_heads": config.num_attention_heads,
            "num_kv_heads": config.num_key_value_heads,
        }
        self.size = config.head_dim

        def matrix(*linears, norm=None):
            """The gain of the norm before a matrix becomes a part of it."""
            weight = torch.cat([each.weight for each in linears])
            return self.upload((weight * norm.weight if norm else weight).T)

        cache = torch.zeros(1, config.num_key_value_heads, length, self.size)
        self.layers = []
        for layer in body.layers:
            heads, mlp, norm = layer.self_attn, layer.mlp, layer.post_attention_layernorm
            self.layers.append(
                SimpleNamespace(
                    qkv=matrix(
                        heads.q_proj, heads.k_proj, heads.v_proj, norm=layer.input_layernorm
                    ),
                    out=matrix(heads.o_proj),
                    gate=matrix(mlp.gate_proj, norm=norm),
                    up=matrix(mlp.up_proj, norm=norm),
                    down=matrix(mlp.down_proj),
                    keys=self.upload(cache),
                    values=self.upload(cache),
                )
            )
        self.vocabulary = matrix(source.lm_head, norm=body.norm)
        self.embeddings = self.upload(body.embed_tokens.weight, layout=ttnn.ROW_MAJOR_LAYOUT)
        tables = body.rotary_emb(cache, torch.arange(length)[None])
        self.tables = [self.upload(each[0], layout=ttnn.ROW_MAJOR_LAYOUT) for each in tables]
        # A decode step keeps a user's heads on one core.
        self.one_core = ttnn.create_sharded_memory_config(
            (32, self.size), ttnn.CoreGrid(y=1, x=1), ttnn.ShardStrategy.HEIGHT
        )
        self.attention = {
            "compute_kernel_config": PRECISE,
            "program_config": ttnn.SDPAProgramConfig(
                compute_with_storage_grid_size=device.compute_with_storage_grid_size(),
                q_chunk_size=32,
                k_chunk_size=128,
                exp_approx_mode=False,
            ),
        }

    def upload(self, values, dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT):
        return ttnn.from_torch(torch.as_tensor(values), dtype, layout=layout, device=self.device)

    def indices(self, values, dtype=ttnn.uint32):
        return self.upload(values, dtype, ttnn.ROW_MAJOR_LAYOUT)

    def look_up(self, indices, table, memory=L1):
        rows = ttnn.embedding(indices, table, layout=ttnn.TILE_LAYOUT, memory_config=L1)
        return ttnn.to_memory_config(ttnn.unsqueeze_to_4D(rows), memory)

    def run_layers(self, tokens, attend, gate):
        x = self.look_up(tokens, self.embeddings)
        for layer in self.layers:
            x = x + project(
                attend(layer, project(normalize(x, self.epsilon), layer.qkv)), layer.out
            )
            x = x + project(gate(x, layer.gate, layer.up, self.epsilon), layer.down)
        return x

    def choose(self, x):
        """The likeliest next token."""
        logits = ttnn.matmul(
            normalize(x, self.epsilon),
            self.vocabulary,
            dtype=ttnn.float32,
            compute_kernel_config=PRECISE,
        )
        return ttnn.reshape(ttnn.argmax(logits, dim=-1), (1, 1))

    def prefill(self, prompt):
        tables = [self.look_up(self.indices([range(len(prompt))]), each) for each in self.tables]

        def attend(layer, x):
            q, k, v = ttnn.experimental.nlp_create_qkv_heads(
                x, **self.heads, transpose_k_heads=False
            )
            q, k = rotate(q, tables), rotate(k, tables)
            ttnn.fill_cache(layer.keys, k, 0)
            ttnn.fill_cache(layer.values, v, 0)
            y = ttnn.transformer.scaled_dot_product_attention(q, k, v, **self.attention)
            return ttnn.experimental.nlp_concat_heads(y)

        x = self.run_layers(self.indices([prompt]), attend, plain_gate)
        return self.choose(x[:, :, -1:])

    def step(self, token, position, row, gate):
        """Replaces `token` with the next. `row` is the position as an embedding takes it."""
        tables = [self.look_up(row, each, self.one_core) for each in self.tables]

        def attend(layer, x):
            q, k, v = ttnn.experimental.nlp_create_qkv_heads_decode(x, **self.heads)
            q, k = (rotate(each, tables, is_decode_mode=True) for each in (q, k))
            ttnn.experimental.paged_update_cache(layer.keys, k, update_idxs_tensor=position)
            ttnn.experimental.paged_update_cache(layer.values, v, update_idxs_tensor=position)
            y = ttnn.transformer.scaled_dot_product_attention_decode(
                q, layer.keys, layer.values, cur_pos_tensor=position, **self.attention
            )
            return ttnn.reshape(y, (1, 1, 1, -1), memory_config=L1)

        ttnn.copy(self.choose(self.run_layers(token, attend, gate)), token)
        ttnn.plus_one(position)
        ttnn.plus_one(row)

    def generate(self, first, start, count, gate):
        """The `count` tokens after `first`, whose position is `start`, and the cost of each."""
        state = self.indices([[first]]), self.indices([start], ttnn.int32), self.indices([[start]])
        self.step(*state, gate)  # A trace can only hold programs that have been compiled.
        tokens = [int(ttnn.to_torch(state[0]))]
        trace = ttnn.begin_trace_capture(self.device)
        self.step(*state, gate)
        ttnn.end_trace_capture(self.device, trace)

        began = time.perf_counter()
        with tilewright.profile() as profile:
            for _ in range(count - 1):
                ttnn.execute_trace(self.device, trace)
                tokens.append(int(ttnn.to_torch(state[0])))
        cost = SimpleNamespace(
            seconds=(time.perf_counter() - began) / (count - 1),
            launches=len(profile.rows) // (count - 1),
            cycles=profile.cycles / (count - 1),
        )
        ttnn.release_trace(self.device, trace)
        return tokens, cost


@torch.no_grad()
def compare(source, prompt, count):
    """Returns the tokens that follow the prompt, and says how many of them are PyTorch's."""
    expected = list(prompt)
    for _ in range(count):
        expected.append(int(source(torch.tensor([expected])).logits[0, -1].argmax()))

    device = ttnn.open_device(device_id=0, trace_region_size=32 << 20)
    model = Model(source, device, length=-(-len(expected) // 128) * 128)
    first = int(ttnn.to_torch(model.prefill(prompt)))
    hertz = tilewright.last_run().cycles / tilewright.last_run().seconds
    for name, gate in [("library only", plain_gate), ("fused gate", fused_gate)]:
        tokens, cost = model.generate(first, len(prompt), count - 1, gate)
        tokens = [*prompt, first, *tokens]
        # Rounding may decide a close choice otherwise, and the texts then part for good.
        same = next((i for i, each in enumerate(tokens) if each != expected[i]), len(tokens))
        print(f"{name}: {hertz / cost.cycles:.1f} simulated tokens a second")
        print(f"  a token takes {cost.launches} launches, and {cost.seconds:.2f} s on this host")
        print(f"  the first {same - len(prompt)} of {count} tokens are PyTorch's")
    ttnn.close_device(device)
    return tokens[len(prompt) :]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompt", default="What is gravity?")
    parser.add_argument("--tokens", type=int, default=10)
    options = parser.parse_args()
    if options.tokens < 3:
        parser.error("--tokens must be 3 or more, since the third is the first to be timed")

    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
    source = transformers.AutoModelForCausalLM.from_pretrained(options.model).float()
    if source.config.model_type != "llama" or any("bias" in name for name in source.state_dict()):
        parser.error(f"{options.model} is not a model of type 'llama' without biases")
    text = options.prompt
    if tokenizer.chat_template:
        chat = [{"role": "user", "content": text}]
        text = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
    prompt = tokenizer.encode(text, add_special_tokens=not tokenizer.chat_template)
    print(tokenizer.decode(compare(source, prompt, options.tokens)))


if __name__ == "__main__":
    main()
