"""Runs BERT, RoBERTa and Longformer weights on packed sequences."""

import functools
from typing import Any

import torch
from torch import Tensor, nn

from newslink.models.encoders.attention import Packing, banded_attention, full_attention

PACKABLE = frozenset({"bert", "roberta", "xlm-roberta", "longformer"})


class Encoder(nn.Module):
    """Maps [tokens] ids, and optional [tokens, input_width] features, to [tokens, width]."""

    width: int
    input_width: int
    layers: nn.ModuleList
    compute_dtype = torch.float32


class PackedEncoder(Encoder):
    """Takes over the weights of a transformers model. A Longformer's first token is global."""

    def __init__(self, model: Any, dropout: float) -> None:
        super().__init__()
        config, embeddings = model.config, model.embeddings
        self.width = self.input_width = config.hidden_size
        self.words = embeddings.word_embeddings
        first_position = 0 if config.model_type == "bert" else config.pad_token_id + 1
        places = embeddings.position_embeddings.weight[first_position:]
        self.places = nn.Embedding.from_pretrained(
            places.data + embeddings.token_type_embeddings.weight.data[0]
        )
        self.norm = embeddings.LayerNorm
        self.layers = nn.ModuleList(
            _Layer(layer, config.num_attention_heads, dropout) for layer in model.encoder.layer
        )

    def forward(self, ids: Tensor, packing: Packing, features: Tensor | None = None) -> Tensor:
        states = self.words(ids) + self.places(packing.positions)
        states = self.norm(states if features is None else states + features)
        states = states.to(self.compute_dtype)
        if self.training and torch.is_grad_enabled():
            # Kernels are compiled for each new shape, which would take a third of a CPU's time.
            packing = Packing(packing.lengths, ids.device, grain=16)
            states = nn.functional.pad(states, (0, 0, 0, len(packing.positions) - len(ids)))
        for layer in self.layers:
            states = layer(states, packing)
        return states[: len(ids)].float()  # type: ignore[no-any-return]


class _Layer(nn.Module):
    def __init__(self, layer: Any, heads: int, dropout: float) -> None:
        super().__init__()
        source = layer.attention.self
        self.heads = heads
        parts = (source.query, source.key, source.value)
        width = source.query.in_features
        self.qkv = nn.Linear(width, 3 * width, device="meta")
        self.qkv.weight = nn.Parameter(torch.cat([part.weight.data for part in parts]))
        self.qkv.bias = nn.Parameter(torch.cat([part.bias.data for part in parts]))
        self.reach: int = getattr(source, "one_sided_attn_window_size", 0)
        self.overview = _GlobalAttention(source, heads) if self.reach else None
        self.mix = layer.attention.output.dense
        self.mix_norm = layer.attention.output.LayerNorm
        self.expand = layer.intermediate.dense
        self.activation = layer.intermediate.intermediate_act_fn
        self.contract = layer.output.dense
        self.norm = layer.output.LayerNorm
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, packing: Packing) -> Tensor:
        qkv = self.qkv(states).view(len(states), 3, self.heads, -1)
        if self.overview is None:
            attended = packing.each(full_attention, qkv)
        else:
            attended = packing.each(functools.partial(banded_attention, reach=self.reach), qkv)
            attended[packing.starts] = packing.each(self.overview, states).to(attended.dtype)
        states = self.mix_norm(self.dropout(self.mix(attended)).add_(states))
        update = self.contract(self.activation(self.expand(states)))
        return self.norm(self.dropout(update).add_(states))  # type: ignore[no-any-return]


class _GlobalAttention(nn.Module):
    """The first token's view of its whole sequence.

    With one query, the key and value weights can be applied to that query and to the weighted
    mean of the states, instead of to every token. The key's bias cancels in the softmax.
    """

    def __init__(self, source: Any, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.query_bias = source.query_global.weight, source.query_global.bias
        self.key = source.key_global.weight
        self.value, self.value_bias = source.value_global.weight, source.value_global.bias

    def forward(self, states: Tensor, real: Tensor | None) -> Tensor:
        """[batch, length, width] -> [batch, 1, width]."""
        batch, _, width = states.shape
        query = nn.functional.linear(states[:, 0], self.query, self.query_bias)
        query = query.view(batch, self.heads, -1).transpose(0, 1) * (width // self.heads) ** -0.5
        probes = (query @ self.key.view(self.heads, -1, width)).transpose(0, 1)
        scores = probes @ states.transpose(1, 2)
        if real is not None:
            scores = scores.masked_fill(~real[:, None], -torch.inf)
        means = (scores.softmax(-1) @ states).transpose(0, 1)
        values = means @ self.value.view(self.heads, -1, width).transpose(1, 2)
        return values.transpose(0, 1).reshape(batch, 1, width) + self.value_bias  # type: ignore[no-any-return]


class PaddedEncoder(Encoder):
    """Any other architecture, ALBERT for one, through its own transformers code."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.width = model.config.hidden_size
        self.input_width = model.get_input_embeddings().embedding_dim
        self.layers = nn.ModuleList([model])

    def forward(self, ids: Tensor, packing: Packing, features: Tensor | None = None) -> Tensor:
        model: Any = self.layers[0]
        embedded = model.get_input_embeddings()(ids)
        embedded = embedded if features is None else embedded + features
        output = model(inputs_embeds=packing.padded(embedded), attention_mask=packing.real.long())
        return packing.packed(output.last_hidden_state).float()
