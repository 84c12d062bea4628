"""TRAIN.npy HELD.npy JOB: trains the network that the JSON describes in PyTorch, and prints the seconds and the held-out loss."""
import json
import sys
import time

import numpy as np
import torch
from torch import nn
from torch.nn import functional

rows, held = (torch.from_numpy(np.load(path)).float() for path in sys.argv[1:3])
job = json.loads(sys.argv[3])
width, rank, active = rows.shape[1], job["Rank"], job["Active"]
torch.manual_seed(1)


class Stack(nn.Module):
    """ReLU layers on each side of the code, and a sigmoid that spans the rows' range."""

    def __init__(self):
        super().__init__()
        sizes = [width, *job["Layers"], rank, *job["Layers"][::-1], width]
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in zip(sizes, sizes[1:]))
        self.top, self.rate = rows.max().item(), 3e-3 / len(job["Layers"])

    def feed(self, x):
        return (x / self.top,)

    def forward(self, x):
        a = x
        for layer in self.layers[:-1]:
            a = layer(a) if layer.out_features == rank else layer(a).relu_()
        return functional.mse_loss(self.layers[-1](a).sigmoid_(), x, reduction="sum") * self.top**2


class Counts(nn.Module):
    """Three layers under the multinomial loss."""

    def __init__(self):
        super().__init__()
        self.encoder, self.decoder, self.rate = nn.Linear(width, rank), nn.Linear(rank, width), 1e-2
        self.decoder.bias.data = (rows.sum(0) + 0.5).log()

    def feed(self, x):
        return functional.normalize(x.log1p()), x

    def forward(self, tamed, x):
        return -(functional.log_softmax(self.decoder(self.encoder(tamed)), 1) * x).sum()


class Sparse(nn.Module):
    """Only the largest units count. Each starts as a row."""

    def __init__(self):
        super().__init__()
        self.mean, self.unit, self.rate = rows.mean(0), rows.var(0).sum().sqrt().item(), 5e-3
        self.parts = nn.Parameter(functional.normalize(rows[torch.randperm(len(rows))[:rank]] - self.mean))
        self.encoder, self.offset = nn.Linear(width, rank), nn.Parameter(torch.zeros(width))
        self.encoder.weight.data, self.encoder.bias.data = self.parts.data / 2, torch.zeros(rank)

    def feed(self, x):
        return ((x - self.mean) / self.unit,)

    def forward(self, x):
        self.parts.data = functional.normalize(self.parts.data)
        values, units = self.encoder(x).topk(active, sorted=False)
        output = functional.embedding_bag(units, self.parts, mode="sum", per_sample_weights=values.relu())
        return functional.mse_loss(output + self.offset, x, reduction="sum") * self.unit**2


network = Sparse() if active else Stack() if job["Layers"] else Counts()
optimizer = torch.optim.Adam(network.parameters(), network.rate, fused=True)
cosine = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, job["Epochs"])
start = time.perf_counter()
fed = network.feed(rows)
for _ in range(job["Epochs"]):
    for batch in torch.randperm(len(rows)).split(256):
        optimizer.zero_grad()
        network(*(part[batch] for part in fed)).backward()
        optimizer.step()
    cosine.step()
seconds = time.perf_counter() - start
with torch.no_grad():
    json.dump({"Seconds": seconds, "Error": network(*network.feed(held)).item()}, sys.stdout)
